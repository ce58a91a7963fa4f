"""How scenes, curves and splines show themselves in a notebook."""

from importlib import import_module


class Shown:
    __slots__ = ()

    def _repr_html_(self) -> str:
        # Found by name, when Jupyter asks: nothing that is shown may import the drawing code.
        html: str = import_module("engine.viewer.notebook").html_of(self)
        return html
