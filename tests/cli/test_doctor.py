import sys

from tests.display import require_opengl


def lines(keyframe):
    status, output, _ = keyframe("doctor")
    assert status == 0
    return {line[:16].strip(): line[16:] for line in output.splitlines()}


def test_it_reports_what_it_finds(keyframe):
    require_opengl()
    found = lines(keyframe)
    assert found["OpenGL"].startswith("ok")
    assert "writes MP4 and WebM" in found["video"]
    assert "compiled by numba" in found["kernels"]


def test_each_lack_comes_with_its_remedy(keyframe, monkeypatch):
    monkeypatch.setitem(sys.modules, "av", None)
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    monkeypatch.setitem(sys.modules, "distributed", None)
    found = lines(keyframe)
    assert 'pip install ".[cluster]"' in found["Dask cluster"]
    assert 'pip install ".[video]"' in found["video"]
    assert 'pip install ".[plot]"' in found["plots"]
