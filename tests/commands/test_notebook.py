import base64
import io
import re

import av
import nbformat
import numpy as np
import pytest
from nbclient import NotebookClient
from PIL import Image

from tests.display import require_opengl

CELLS = [
    """
from engine import *
scene = Scene()
slide = Curve([0, 0.4], [(-3, 0, 0), (3, 0, 0)])
scene.spawn(Box(), Material("red", unlit=True), KeyframeTrack(translation=slide), Playback("loop"))
scene.caption = '"><script>'
scene.tick(0.1)
scene
""",
    "assert scene.time == 0.1\nslide",
    "CatmullRom([(0, 0), (1, 2), (3, 1)])",
    "render(scene, size=(320, 180), fps=10)",
    "plot(scene)",
]


@pytest.mark.filterwarnings("ignore:Proactor event loop")  # From zmq, on Windows.
def test_a_notebook_plays_a_scene_and_plots_curves_and_splines():
    require_opengl()
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in CELLS])
    NotebookClient(notebook, timeout=120).execute()
    *pages, figure = (cell.outputs[-1]["data"] for cell in notebook.cells)
    pages = [page["text/html"] for page in pages]
    animation, *plots, rendered = (
        io.BytesIO(base64.b64decode(re.search(r"base64,([^\"]+)", page)[1])) for page in pages
    )
    assert "<script>" not in pages[0]
    assert all(re.fullmatch("<video .* controls .*</video>", pages[n]) for n in (0, 3))
    columns = []
    for frame in frames_of(animation):
        red, green, _ = frame.T
        columns.append(np.argwhere((red > 200) & (green < 60))[:, 0].mean())
    assert len(columns) == 10
    assert (np.diff(columns) > 10).all()
    assert np.shape(frames_of(rendered)) == (4, 180, 320, 3)
    plots.append(io.BytesIO(base64.b64decode(figure["image/png"])))
    assert all(np.asarray(Image.open(plot).convert("L")).std() > 5 for plot in plots)


def frames_of(video):
    with av.open(video) as container:
        return [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]
