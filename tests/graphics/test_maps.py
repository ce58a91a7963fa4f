"""Normal and occlusion maps, a second set of coordinates, glass and reflections."""

from dataclasses import replace

import numpy as np
import pytest

from engine import Box, Curve, KeyframeTrack, Material, Scene, export, read
from engine.components.surface import Surface
from engine.geometry.primitives import unit_sphere
from engine.geometry.texture import UvTransform
from engine.graphics.studio import prefiltered_studio
from engine.motion.colors import to_linear_light
from tests.graphics.frames import (
    BLACK,
    BLUE,
    GREEN,
    RED,
    batch,
    make_light,
    near,
    placed,
    square,
    texture,
)
from tests.systems.frames_of import frame_of

UVS = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
TILT = np.array([0.48, 0.36, 0.8])
BUMPS = texture([[TILT / 2 + 0.5]])
HALVES = texture([[RED, GREEN]])


def lit(shape, world=None, *arguments, **settings):
    return batch(shape, world, *arguments, unlit=False, **settings)


@pytest.mark.parametrize("given", [False, True], ids=["derived", "given"])
@pytest.mark.parametrize("flips", [(1, 1), (-1, 1), (1, -1)])
@pytest.mark.parametrize("scale", [(1, 1, 1), (-1, 1, 1), (1, 1, -1)])
def test_a_normal_map_tilts_along_the_texture_however_it_is_mirrored(draw, given, flips, scale):
    tangents = {"tangents": [(flips[0], 0, 0, flips[0] * flips[1])] * 4} if given else {}
    sheet = square(uvs=UVS * flips, normals=[(0, 0, 1)] * 4, **tangents)
    normal = TILT * (*flips, 1) * scale * scale[2]  # From behind, the whole normal is reversed.
    light = make_light(direction=(-1, -2, -3))
    pixels = draw(lit(sheet, placed(scale=scale), normal_texture=BUMPS), lights=[light])
    assert to_linear_light(pixels[50, 50, 0]) == near(-normal @ light.direction, 0.015)


def test_occlusion_dims_ambient_light_alone(draw):
    sheet = lit(square(uvs=UVS), occlusion_texture=texture([[(0.2, 1, 1)]]), occlusion_strength=0.5)
    lights = [make_light("ambient", intensity=0.5), make_light(intensity=0.25)]
    assert to_linear_light(draw(sheet, lights=lights)[50, 50, 0]) == near(0.5 * 0.6 + 0.25)


@pytest.mark.parametrize("own", [{"uv_set": 1}, {"transform": UvTransform((0.5, 0), (1, 1), 0)}])
def test_each_texture_may_lie_its_own_way(draw, own):
    sheet = square(uvs=UVS, second_uvs=1 - UVS)
    glow = replace(texture([[BLUE, BLACK]]), **own)
    pixels = draw(
        batch(sheet, placed(scale=5), texture=HALVES, emissive=BLUE, emissive_texture=glow)
    )
    assert pixels[50, [25, 75]] == near(np.array([RED, (0, 1, 1)]))


def test_glass_shows_what_is_behind_it_and_keeps_its_highlight(draw):
    ball = lit(
        unit_sphere(), placed(scale=4), roughness=0.2, transmission=1, cutoff=0, double_sided=False
    )
    pixels = draw(ball, lights=[make_light()], background=RED)
    assert pixels[50, 70] == near(RED, 0.2)
    assert pixels[50, 50].min() > 0.9


def test_a_mirror_shows_the_studio_in_its_own_colour_and_roughness_blurs_it(draw):
    def ball(roughness):
        gold = lit(unit_sphere(), placed(scale=5), (1, 0.77, 0.34), roughness=roughness, metallic=1)
        return draw(gold, lights=[make_light("ambient", intensity=0.5)])[20:80, 20:80]

    smooth, rough = ball(0), ball(0.9)
    assert (np.diff(smooth, axis=2) < 0).all()
    assert smooth[..., 0].std() > 2 * rough[..., 0].std()
    assert smooth[:25].mean() > 1.3 * smooth[35:].mean()


def test_blurring_keeps_the_light_of_the_studio():
    steps = np.linspace(-1, 1, prefiltered_studio().shape[1])
    u, v = np.abs(np.meshgrid(steps, steps))
    fold = np.maximum(u + v - 1, 0)
    solid_angles = np.linalg.norm([u - fold, v - fold, 1 - u - v], axis=0) ** -3
    for layer in prefiltered_studio():
        assert np.average(layer, weights=solid_angles) == near(1, 0.06)


def test_a_highlight_rolls_off_and_does_not_clip(draw):
    ball = lit(unit_sphere(), placed(scale=5), roughness=0.4, metallic=1)
    row = draw(ball, lights=[make_light(intensity=0.3)])[50, 50:70, 0]
    assert 0.97 < row[0] < 1
    assert (np.diff(row[::4]) < 0).all()


def test_the_new_fields_survive_export_and_reading(tmp_path):
    shape = square(
        uvs=UVS, second_uvs=UVS / 2, normals=[(0, 0, 1)] * 4, tangents=[(0, 1, 0, -1)] * 4
    )
    own = UvTransform((0.1, 0.2), (2, 3), 0.4)
    material = Material(
        texture=HALVES,
        texture_scale=2,
        normal_texture=replace(BUMPS, transform=own),
        occlusion_texture=replace(HALVES, uv_set=1),
        occlusion_strength=0.25,
    )
    scene, again = Scene(), Scene()
    track = KeyframeTrack(transmission=Curve([0, 1], [0, 1]), normal_scale=Curve([0, 1], [2, 0]))
    scene.spawn(Surface(shape), material, track)
    export(scene, tmp_path / "maps.glb")
    again.place(read(tmp_path / "maps.glb"))
    again.seek(0.75)
    (found,) = frame_of(again).batches
    style = found.style
    assert (style.normal_scale, style.occlusion_strength, style.transmission) == near(
        (0.5, 0.25, 0.75)
    )
    assert style.normal_texture.transform.matrix() == near(own.matrix(), 1e-6)
    assert (style.occlusion_texture.uv_set, style.occlusion_texture.transform) == (1, None)
    assert found.geometry.second_uvs == near(shape.second_uvs)
    assert found.geometry.tangents == near(shape.tangents)


def test_things_that_differ_in_transmission_are_drawn_apart():
    scene = Scene()
    for share in (0, 0.5, 0.5):
        scene.spawn(Box(), Material(transmission=share))
    batches = frame_of(scene).batches
    assert [(len(each.world), each.style.transmission) for each in batches] == [(1, 0), (2, 0.5)]
