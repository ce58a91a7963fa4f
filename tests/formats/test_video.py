import sys
import weakref
from fractions import Fraction

import numpy as np
import pytest
from PIL import Image, ImageSequence

from engine import EngineError
from engine.formats.pictures import write_gif
from engine.formats.video import write_mp4, write_webm
from engine.formats.webp import write_webp

av = pytest.importorskip("av")

WRITERS = {"mp4": write_mp4, "webm": write_webm, "webp": write_webp, "gif": write_gif}
COLORS = [(255, 0, 0), (0, 200, 0), (0, 200, 0), (0, 200, 0), (30, 60, 220), (245, 245, 247)]


def flat(width=64, height=48):
    return np.array([np.full((height, width, 3), color, np.uint8) for color in COLORS])


def decoded(path):
    """Every frame, as RGBA."""
    if path.suffix in (".gif", ".webp"):
        with Image.open(path) as image:
            return np.array([frame.convert("RGBA") for frame in ImageSequence.Iterator(image)])
    with av.open(path) as container:
        # FFmpeg's own VP9 decoder ignores alpha.
        codec = av.CodecContext.create("libvpx-vp9", "r") if path.suffix == ".webm" else None
        codec = codec or container.streams.video[0].codec_context
        frames = [frame for packet in container.demux() for frame in codec.decode(packet)]
        return np.array([f.to_ndarray(format="rgba", src_colorspace="ITU709") for f in frames])


@pytest.mark.parametrize("ending", WRITERS)
@pytest.mark.parametrize("count", [1, 6])
def test_every_frame_comes_back_even_equal_ones(tmp_path, ending, count):
    pictures = flat(*((70, 38) if ending == "mp4" else (65, 37)))[:count]
    stem = "a" if sys.platform == "win32" else "a:b"  # FFmpeg could take the colon for a URL's.
    WRITERS[ending](path := tmp_path / f"{stem}.{ending}", pictures, 25)
    np.testing.assert_allclose(decoded(path)[..., :3].astype(int), pictures, atol=4)


@pytest.mark.parametrize("ending", ["mp4", "webm"])
@pytest.mark.parametrize(("fps", "rate"), [(29.97, Fraction(30000, 1001)), (12.5, 12.5)])
def test_the_rate_and_the_colours_are_as_tagged(tmp_path, ending, fps, rate):
    WRITERS[ending](path := tmp_path / f"out.{ending}", flat(), fps)
    with av.open(path) as container:
        stream = container.streams.video[0]
        frames, codec = list(container.decode(stream)), stream.codec_context
        tags = (codec.colorspace, codec.color_primaries, codec.color_trc, codec.color_range)
        assert tags == (1, 1, 13, 1)
        assert stream.average_rate == rate
        assert container.duration / 1e6 == pytest.approx(6 / fps, abs=0.002)
    np.testing.assert_allclose([frame.time for frame in frames], np.arange(6) / fps, atol=0.001)
    # BT.709's luma of pure red, in limited range.
    assert frames[0].to_ndarray()[10, 10] == pytest.approx(16 + 219 * 0.2126, abs=1.5)


@pytest.mark.parametrize("ending", ["webm", "webp", "gif"])
def test_a_moving_cut_out_leaves_no_trail_and_has_no_dark_rim(tmp_path, ending):
    pictures = np.zeros((5, 48, 64, 4), np.uint8)
    for index in (0, 1, 2, 4):
        pictures[index, 11:31, 9 * index + 1 : 9 * index + 21] = (255, 120, 0, 255)
    WRITERS[ending](path := tmp_path / f"out.{ending}", pictures, 25)
    frames, solid = decoded(path), pictures[..., 3] > 0
    np.testing.assert_array_equal(frames[..., 3] > 127, solid)
    np.testing.assert_allclose(frames[solid].astype(int), pictures[solid], atol=25)


def test_a_webp_is_exact_and_does_not_drift(tmp_path):
    pictures = np.full((30, 9, 11, 3), 200, np.uint8)
    for index, picture in enumerate(pictures):
        picture[3:6, index // 3] = (index // 2 * 10, 0, 255)
    write_webp(tmp_path / "out.webp", pictures, 30)
    with Image.open(tmp_path / "out.webp") as image:
        frames = [frame.convert("RGB") for frame in ImageSequence.Iterator(image)]
    np.testing.assert_array_equal(frames, pictures)
    assert sum(frame.info["duration"] for frame in frames) == 1000


@pytest.mark.parametrize("ending", WRITERS)
def test_frames_are_let_go_and_an_interruption_harms_nothing(tmp_path, ending):
    def pictures():
        seen = []
        for level in range(40):
            picture = np.full((16, 16, 3), level, np.uint8)
            seen.append(weakref.ref(picture))
            yield picture
        assert sum(each() is not None for each in seen) <= 3
        raise KeyboardInterrupt

    (path := tmp_path / f"out.{ending}").write_bytes(b"old")
    with pytest.raises(KeyboardInterrupt):
        WRITERS[ending](path, pictures(), 25)
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"old"]


@pytest.mark.parametrize("ending", WRITERS)
def test_a_disk_that_fills_harms_nothing(tmp_path, ending):
    resource = pytest.importorskip("resource")
    noise = np.random.default_rng(0).integers(0, 256, (3, 64, 64, 3), np.uint8)
    (path := tmp_path / f"out.{ending}").write_bytes(b"old")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2000, before[1]))
    try:
        with pytest.raises(EngineError, match=f"cannot write .*out.{ending}: File too large"):
            WRITERS[ending](path, noise, 25)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"old"]


@pytest.mark.parametrize("ending", WRITERS)
def test_no_frames_or_unequal_ones_are_refused(tmp_path, ending):
    for pictures, cause in (([], "no frames"), ([flat()[0], flat(8, 8)[0]], "frame 1")):
        with pytest.raises(EngineError, match=cause):
            WRITERS[ending](tmp_path / "out", pictures, 25)
    assert not list(tmp_path.iterdir())


def test_without_pyav_the_message_names_the_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "av", None)
    with pytest.raises(EngineError, match=r'pip install "\.\[video\]"'):
        write_mp4(tmp_path / "out.mp4", flat(), 25)
