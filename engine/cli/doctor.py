"""Report the OpenGL, display, video and compiler support here, with the remedy for each lack."""

import argparse

from engine.commands.doctor import diagnose


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It takes none."""


def run(arguments: argparse.Namespace) -> int:
    """A lack is not a failure: evaluating motion needs none of these."""
    for title, works, found in diagnose():
        print(f"{title:<16}{'ok' if works else 'lacking':<9}{found}", flush=True)
    return 0
