"""Where pickles made by earlier releases look for LookAt."""

from engine.components.constraints import LookAt

__all__ = ["LookAt"]
