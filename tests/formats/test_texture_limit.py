"""The limit on all of a file's textures together."""

import pytest
from PIL import Image, ImageFile

from engine import read
from engine.formats.textures import TextureLoader
from engine.limits import OverLimit, limited
from tests.formats.test_gltf_features import Model
from tests.formats.test_hardening_worlds import VRML, textured


@pytest.fixture
def folder(tmp_path):
    for name in ("red", "blue"):
        Image.new("RGB", (10, 10), name).save(tmp_path / f"{name}.png")
    return tmp_path


def assert_counts(path, pixels, place):
    assert read(path, limits={"texture_pixels": pixels}).nodes
    with pytest.raises(OverLimit, match=f"{place}: .*all the textures.*--limit texture_pixels="):
        read(path, limits={"texture_pixels": pixels - 1})


def test_a_model_counts_each_picture_once(folder):
    model = Model(folder)
    images = [{"uri": "red.png"}, {"uri": "./red.png"}]
    images.append({"bufferView": model.view((folder / "blue.png").read_bytes())})
    model.update(images=images, textures=[{"source": number} for number in range(3)])
    surface = {"baseColorTexture": {"index": 0}, "metallicRoughnessTexture": {"index": 2}}
    model.primitive["material"] = model.add(
        "materials", pbrMetallicRoughness=surface, emissiveTexture={"index": 1}
    )
    model.attributes["TEXCOORD_0"] = model.accessor([(0, 0)] * 3)
    model.read()
    assert_counts(model.path, 200, r"model\.gltf: images\[2\]")


def test_a_world_counts_its_inlines_backgrounds_and_pixel_textures(folder):
    pixels = textured("").replace('ImageTexture { url ""', "PixelTexture { image 2 1 1 0 255")
    (folder / "part.wrl").write_text(VRML + textured("RED.png") + pixels)
    world = f'{textured("red.png")} Background {{ topUrl "blue.png" }} Inline {{ url "part.wrl" }}'
    (folder / "world.wrl").write_text(VRML + world)
    assert_counts(folder / "world.wrl", 202, r"world\.wrl: part\.wrl, line 2")


def test_the_picture_that_passes_the_limit_is_not_decoded(folder, monkeypatch):
    loader = TextureLoader()
    with limited({"texture_pixels": 199}):
        loader.load(folder / "red.png", "first")
        monkeypatch.setattr(ImageFile.ImageFile, "load", lambda _: pytest.fail("it was decoded"))
        with pytest.raises(OverLimit, match=r"^second: "):
            loader.load(folder / "blue.png", "second")
