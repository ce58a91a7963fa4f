"""Kinds of file that not every system can make; each skips, saying why, where it cannot."""

import os

import pytest


def make_link(path, target):
    try:
        path.symlink_to(target)
    except OSError as error:
        pytest.skip(f"no symbolic link can be made here: {error.strerror}")
    if not path.is_symlink():
        pytest.skip("no symbolic link can be made here")


def make_fifo(path):
    if not hasattr(os, "mkfifo"):
        pytest.skip("this system has no FIFOs")
    os.mkfifo(path)


def make_device(path):
    make_link(path, os.devnull)


each_irregular_file = pytest.mark.parametrize("make", [make_fifo, os.mkdir, make_device])
