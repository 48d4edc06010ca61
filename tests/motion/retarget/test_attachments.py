"""What is skinned to a body without a name changes its motion no more than a named prop does."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sata_blender.motion.body.attachments import is_shell
from sata_blender.motion.body.rig import Rig
from sata_blender.motion.body.rig_skin import skin_of
from sata_blender.motion.core.arrays import length, ramp, unit
from sata_blender.motion.core.skin import INFLUENCES, SkinSample
from sata_blender.motion.procedural.skeletons import dog, human
from tests.motion.retarget.test_solve import HANG, HEIGHT, SLIM, STOUT, TRUNK, lying_down, skinned
from tests.support import X, Z, at, both_sides, posed, turn, walk

# Each is its bone, and two corners of a box.
ATTACHMENTS = {
    "cape": ("spine3", (-0.45, 0.3, 0.2), (0.45, 0.33, 1.45)),
    "wings": ("spine3", (-1.1, 0.3, 1.1), (1.1, 0.33, 1.8)),
    "scabbard": ("hips", (0.27, -0.1, 0.95), (0.3, 0.9, 1.0)),
    "greatsword": ("spine3", (-0.05, 0.27, 0.3), (0.05, 0.3, 1.8)),
    "hair": ("head", (-0.15, 0.3, 0.7), (0.15, 0.33, 1.7)),
    "shield": ("forearm.L", (0.3, -0.35, 1.5), (0.95, 0.35, 1.53)),
    "gown": ("hips", (-0.4, -0.4, 0.1), (0.4, 0.4, 0.9)),
    "coat-tail": ("thigh.L", (0.0, 0.25, 0.2), (0.3, 0.28, 0.9)),
    "toe that has weight on the chest": ("spine3", (0.08, -0.01, 0.1), (0.1, 0.01, 0.12), 2),
    "staff": ("hand.R", (-0.82, -0.9, 1.42), (-0.79, 0.9, 1.45)),
}
BULGES = {
    "belly": ("spine1", (-0.12, -0.4, 1.0), (0.12, 0, 1.25)),
    "great boot": ("shin.L", (-0.1, -0.2, 0.1), (0.3, 0.2, 0.5)),
    "great fist": ("hand.L", (0.7, -0.15, 1.3), (1.05, 0.15, 1.6)),
    "trunk behind its spine": ("spine2", (-0.25, -0.08, 0.9), (0.25, 0.45, 1.5)),
    "rump": ("hips", (-0.3, -0.05, 0.6), (0.3, 0.5, 1.1)),
    "pear": ("hips", (-0.3, -0.3, 0.55), (0.3, 0.3, 1.2)),
    "shell": ("spine2", (-0.4, 0.0, 0.7), (0.4, 0.55, 1.6)),
    "hump": ("spine3", (-0.2, 0.0, 1.2), (0.2, 0.42, 1.6)),
    "tail without bones": ("hips", (-0.15, 0.0, 0.7), (0.15, 1.1, 1.0)),
    "flat trunk": ("spine2", (-0.45, -0.1, 0.85), (0.45, 0.1, 1.55)),
    "calf": ("shin.L", (0.0, -0.05, 0.1), (0.2, 0.38, 0.52)),
    "long skull": ("head", (-0.1, -0.1, 1.58), (0.1, 0.6, 1.82)),
    "wide skull": ("head", (-0.45, -0.08, 1.62), (0.45, 0.08, 1.78)),
}


def box(low, high, count=9):
    grid = np.stack(np.meshgrid(*np.linspace(low, high, count).T), axis=-1).reshape(-1, 3)
    return grid[((grid == low) | (grid == high)).any(axis=1)]


def ellipsoid(low, high, count=8):
    return np.add(low, high) / 2 + unit(box(-np.ones(3), 1, count)) * np.subtract(high, low) / 2


def wearing(skeleton, bone, *corners, shape=box):
    points, skin = shape(*corners), skeleton.skin
    joints = np.full((len(points), INFLUENCES), skeleton.names.index(bone))
    added = (
        joints,
        np.tile(skin.weights[0], (len(points), 1)),
        points[:, None] - skeleton.rest[joints],
    )
    joined = map(np.concatenate, zip((skin.joints, skin.weights, skin.offsets), added, strict=True))
    return replace(skeleton, skin=SkinSample(*joined))


def sitting_down():
    share = ramp(np.arange(50), 5, 35)
    legs = both_sides({"thigh": turn(X, -90 * share)})
    return posed(human(), HANG | legs, 50, np.outer(share, -0.85 * Z))


def dropped(skeleton):
    return len(skeleton.skin.joints) - len(skin_of(Rig.of(skeleton)).surface.points)


@pytest.mark.parametrize("name", ATTACHMENTS)
def test_an_attachment_neither_pushes_the_arms_nor_bears_the_body(move, name):
    bare = skinned(human(spine=4), SLIM | dict.fromkeys(("index", "middle", "pinky"), 0.015))
    for source in (walk(cycles=1), lying_down(), sitting_down()):
        one, other = (move(source, each) for each in (bare, wearing(bare, *ATTACHMENTS[name])))
        assert length(one.positions - other.positions).max() < 0.03 * HEIGHT


@given(st.lists(st.floats(0.5, 2.5), min_size=len(SLIM), max_size=len(SLIM)))
@settings(max_examples=25)
def test_no_build_loses_flesh(girths):
    radii = {name: girth * SLIM[name] for name, girth in zip(SLIM, girths, strict=True)}
    assert not dropped(skinned(human(spine=4), radii))


@pytest.mark.parametrize("name", BULGES)
@pytest.mark.parametrize(("shape", "count"), [(ellipsoid, 8), (ellipsoid, 4), (box, 9)])
def test_what_is_bulky_is_flesh_however_far_it_stands_out(name, shape, count):
    rig = Rig.of(wearing(skinned(human(spine=4), SLIM), *BULGES[name], count, shape=shape))
    surface, (bone, low, high) = skin_of(rig).surface, BULGES[name]
    kept = surface.points[surface.owners == rig.bone_of[rig.skeleton.names.index(bone)]]
    assert (rig.scale * np.ptp(kept, axis=0) > 0.8 * np.ptp(shape(low, high, count), axis=0)).all()


@pytest.mark.parametrize("name", ["trunk behind its spine", "flat trunk"])
@pytest.mark.parametrize("count", [2, 3, 4])
def test_the_wall_of_a_blocky_trunk_is_no_cape(name, count):
    limbs = {part: radius for part, radius in SLIM.items() if part not in TRUNK}
    assert dropped(wearing(skinned(human(spine=4), limbs), *BULGES[name], count)) <= count


def test_a_cloak_that_wraps_the_body_does_not_hold_a_sitter_up(move):
    def cloak():
        turns, drops = np.meshgrid(np.radians(np.linspace(-15, 195, 30)), np.linspace(0, 1, 16))
        radii = 0.15 + 0.3 * np.sqrt(drops)
        points = radii * np.cos(turns), radii * np.sin(turns), 1.5 - 1.3 * drops
        return np.stack(points, axis=-1).reshape(-1, 3)

    cloaked = wearing(skinned(human(spine=4), SLIM), "spine3", shape=cloak)
    assert at(move(sitting_down(), cloaked), "hips")[-1, 2] < 0.1 * HEIGHT


def test_a_stout_body_under_a_cape_keeps_its_belly():
    stout = skinned(human(spine=4), STOUT)
    caped = wearing(stout, "spine3", (-0.7, 0.4, 0.2), (0.7, 0.43, 1.45))
    bare, worn = (skin_of(Rig.of(each)).surface.points for each in (stout, caped))
    assert np.abs(np.ptp(worn, axis=0) - np.ptp(bare, axis=0)).max() < 0.03


def test_a_creatures_sail_is_its_own_but_no_stray_vertex_is():
    body = skinned(dog(), {"": 0.04})
    spine = next(name for name in body.names if name.startswith("spine"))
    place = body.rest[body.names.index(spine)]
    assert not dropped(wearing(body, spine, place - (0.01, 0.2, 0), place + (0.01, 0.2, 0.5)))
    paw = body.rest[body.rest[:, 2].argmin()]
    assert dropped(wearing(body, spine, paw, paw + 0.01, 2)) == 8


def test_a_shell_is_solid_as_a_curved_blanket_and_a_whip_are_not():
    rng = np.random.default_rng(0)
    dome = [rng.uniform((-0.2, -0.2, z), (0.2, 0.2, z + 0.15), (40, 3)) for z in (0, 0.15)]
    whip = [rng.uniform((0, y, 0), (0.1, y + 0.1, 0.1), (40, 3)) for y in np.arange(8) / 10]
    blanket = [rng.uniform(0, extents, (40, 3)) for extents in ((0.3, 0.4, 0.01), (0.01, 0.4, 0.3))]
    assert [is_shell(each) for each in (dome, whip, blanket)] == [True, False, False]
