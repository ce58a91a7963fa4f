"""The former name of Displayable."""

from engine.display import Displayable

Shown = Displayable
