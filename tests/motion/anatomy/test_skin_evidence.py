"""What the skin says of a rig of blocks, whose joints alone would mislead."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from sata_blender.motion.body.rig import Rig
from sata_blender.motion.core import quat
from sata_blender.motion.core.clip import Clip
from sata_blender.motion.core.options import Options
from sata_blender.motion.core.skin import INFLUENCES, SkinSample
from sata_blender.motion.procedural.skeletons import human
from sata_blender.motion.retarget.pipeline import retarget
from tests.support import Z, at, degrees, direction, from_joints, walk

CORNERS = np.array(list(product([0, 0.5, 1], repeat=3)))


def of_blocks(joints, blocks):
    """`blocks` are two opposite corners for each bone that has skin. `{}` is a side."""
    sides = (("left", np.array([1, 1, 1])), ("right", np.array([-1, 1, 1])))
    skeleton = from_joints(
        "Blocks",
        {
            name.format(side): (parent and parent.format(side), np.multiply(place, flip))
            for name, (parent, place) in joints.items()
            for side, flip in sides
        },
    )
    points = {
        skeleton.names.index(name.format(side)): (low + CORNERS * np.subtract(high, low)) * flip
        for name, (low, high) in blocks.items()
        for side, flip in sides
    }
    owners = np.repeat(list(points), len(CORNERS))[:, None].repeat(INFLUENCES, axis=1)
    offsets = np.vstack(list(points.values()))[:, None] - skeleton.rest[owners]
    skin = SkinSample(owners, np.tile(np.eye(INFLUENCES)[0], (len(owners), 1)), offsets)
    skinned, movable = np.isin(range(len(skeleton)), owners), np.ones(len(skeleton), bool)
    return replace(skeleton, skinned=skinned, movable=movable, skin=skin)


def skin_heights(clip):
    skin = clip.skeleton.skin
    owners = skin.joints[:, 0]
    turned = quat.rotate(clip.rotations[:, owners], skin.offsets[:, 0])
    return (clip.positions[:, owners] + turned)[..., 2]


def test_a_block_that_pivots_at_its_corner_hangs_straight(move):
    joints = {"torso": (None, (0, 0, 1.0)), "head": ("torso", (0, 0, 1.4))}
    joints |= {"arm_{}": ("torso", (0.35, 0, 1.22)), "leg_{}": ("torso", (0.35, 0, 0.7))}
    joints |= {"head_end": ("head", (0, 0, 1.8)), "arm_{}_end": ("arm_{}", (0.7, 0, 0.88))}
    joints["leg_{}_end"] = "leg_{}", (0.01, 0, 0)
    blocks = {"torso": ((-0.35, -0.17, 0.7), (0.35, 0.17, 1.4))}
    blocks["head"] = (-0.2, -0.2, 1.4), (0.2, 0.2, 1.8)
    blocks["arm_{}"] = (0.35, -0.17, 0.7), (0.7, 0.17, 1.4)
    blocks["leg_{}"] = (0.01, -0.17, 0), (0.35, 0.17, 0.7)
    figure = of_blocks(joints, blocks)
    legs = [figure.names.index(f"leg_{side}") for side in ("left", "right")]
    splay = quat.rotate(move(walk(), figure).rotations[:, legs], Z)[..., 0]
    assert np.abs(splay).mean() < np.sin(np.radians(6))
    standing = move(Clip.at_rest(figure), human())
    assert degrees(direction(standing, "upperarm.L", "hand.L"), -Z).max() < 10


def test_legs_side_by_side_in_a_group_are_so_many_legs():
    joints = {"body": (None, (0, 0.1, 0.25)), "head": ("body", (0, -0.2, 0.25))}
    joints |= {"head_end": ("head", (0, -0.5, 0.2)), "legs_{}": ("body", (0.23, 0, 0.12))}
    blocks = {"body": ((-0.2, -0.2, 0.1), (0.2, 0.5, 0.4))}
    blocks["head"] = (-0.15, -0.5, 0.1), (0.15, -0.2, 0.35)
    for number, y in enumerate((-0.18, 0, 0.18)):
        joints[leg := f"leg_{{}}_{number}"] = "legs_{}", (0.21, y, 0.2)
        joints[f"{leg}_end"] = leg, (0.5, y, 0.05)
        blocks[leg] = (0.21, y - 0.05, 0), (0.5, y + 0.05, 0.25)
    assert len(Rig.of(of_blocks(joints, blocks)).body.legs) == 6


def creeper(tip):
    joints = {"main": (None, (0, 0, 0.05)), "body": ("main", (0, 0, 0.05))}
    joints |= {"body_end": ("body", (0, 0, 1.4)), "legs": ("main", (0, 0, 0.2))}
    blocks = {"body": ((-0.25, -0.25, 0.15), (0.25, 0.25, 1.4))}
    for end, y in (("front", -1), ("back", 1)):
        joints[f"legs_{end}"] = "legs", (0, 0.22 * y, 0.24)
        joints[leg := f"leg_{end}_{{}}"] = f"legs_{end}", (0.19, 0.19 * y, 0.2)
        joints[f"{leg}_end"] = leg, (0.45, 0.45 * y, tip)
        blocks[leg] = (0.19, 0.19 * y, 0), (0.45, 0.45 * y, 0.3)
    return of_blocks(joints, blocks)


def test_most_of_the_mesh_is_not_left_out_of_the_body():
    rig = Rig.of(creeper(0.27))
    assert rig.anatomy.roles[rig.skeleton.names.index("body")].chain == "spine"


@pytest.mark.parametrize("tip", [0.27, -0.3], ids=["high", "under the floor"])
def test_a_bent_block_of_a_leg_stands_on_its_skin(move, tip):
    lowest = skin_heights(move(walk(), creeper(tip))).min(axis=1)
    assert np.abs(lowest).max() < 0.03


def two_legged(legs, blocks, arm):
    joints = {"body": (None, (0, 0, 0.3)), "head": ("body", (0, -0.05, 0.7))}
    joints |= {"head_end": ("head", (0, -0.1, 1)), "arm_{}": ("body", (0.25, 0, 0.6))}
    joints |= {"arm_{}_end": ("arm_{}", arm)} | legs
    blocks = blocks | {"head": ((-0.15, -0.2, 0.7), (0.15, 0.1, 1))}
    return of_blocks(joints, blocks | {"arm_{}": ((0.22, 0, 0.6), np.add(arm, 0.05))})


def test_flat_feet_without_legs_are_not_stood_on_end(move):
    legs = {"leg_{}": ("body", (0.13, -0.1, 0)), "leg_{}_end": ("leg_{}", (0.13, -0.4, 0))}
    blocks = {"leg_{}": ((0.05, -0.4, 0), (0.2, -0.1, 0.01))}
    blocks["body"] = (-0.22, -0.2, 0.03), (0.22, 0.2, 0.7)
    result = move(walk(), two_legged(legs, blocks, (0.3, 0, 0.15)))
    assert at(result, "head")[:, 2].max() < 0.78


@pytest.mark.parametrize("root_motion", ["auto", "object", "in-place"])
def test_flat_feet_step_by_shifting_in_a_closed_loop_or_say_that_they_slide(network, root_motion):
    legs = {"leg_{}": ("body", (0.13, 0, 0.03)), "leg_{}_end": ("leg_{}", (0.13, -0.3, 0.03))}
    blocks = {"leg_{}": ((0.05, -0.3, 0), (0.2, 0, 0.05))}
    blocks["body"] = (-0.22, -0.2, 0.06), (0.22, 0.2, 0.7)
    bones = two_legged(legs, blocks, (0.3, 0, 0.15))
    fixed, free = (replace(bones, movable=(bones.parents < 0) | each) for each in (False, True))
    options = Options(root_motion=root_motion)
    slides, steps = (retarget(walk(), Rig.of(each), network, options) for each in (fixed, free))
    assert "Check the feet: they slide further than the source's" in slides.report
    assert not any(line.startswith("Check") for line in steps.report)
    offsets = steps.clip.to_local()[1][:, [free.names.index("leg_left")]]
    assert np.ptp(offsets[:, 0, 1]) > 0.02
    assert np.allclose(offsets[0], offsets[-1], atol=2e-3)


def test_a_foot_that_hangs_askew_is_stood_on_as_a_leg():
    legs = {"foot_{}": ("body", (0.13, 0, 0.08)), "foot_{}_end": ("foot_{}", (0.08, 0, 0))}
    blocks = {"foot_{}": ((0.07, -0.02, 0), (0.14, 0.02, 0.08))}
    blocks["body"] = (-0.22, -0.2, 0.08), (0.22, 0.2, 0.7)
    body = Rig.of(two_legged(legs, blocks, (0.3, 0, 0.3))).body
    assert np.allclose([body.vectors[leg.bones[0], :2] for leg in body.legs], np.zeros((2, 2)))


def test_a_sitter_with_slim_legs_stands_up():
    legs = {"leg_{}": ("body", (0.1, 0, 0.03)), "leg_{}_end": ("leg_{}", (0.1, -0.5, 0.03))}
    blocks = {"leg_{}": ((0.07, -0.5, 0), (0.13, 0, 0.06))}
    blocks["body"] = (-0.22, -0.1, 0), (0.22, 0.1, 0.7)
    body = Rig.of(two_legged(legs, blocks, (0.3, 0, 0.15))).body
    assert [body.vectors[leg.bones[0], 2] < -0.2 for leg in body.legs] == [True, True]


def test_a_bird_with_feet_longer_than_its_legs_does_not_rock(move):
    legs = {"leg_{}": ("body", (0.1, 0.1, 0.14)), "foot_{}": ("leg_{}", (0.1, 0.1, 0))}
    legs["foot_{}_end"] = "foot_{}", (0.1, -0.14, 0)
    blocks = {"leg_{}": ((0.08, 0.09, 0), (0.12, 0.11, 0.14))}
    blocks["foot_{}"] = (0.03, -0.14, 0), (0.17, 0.1, 0.005)
    blocks["body"] = (-0.22, -0.25, 0.14), (0.22, 0.4, 0.65)
    skeleton = two_legged(legs, blocks, (0.27, 0.4, 0.45))
    assert Rig.of(skeleton).body.has_wings  # whatever they are called, since they are folded
    result = move(walk(), skeleton)
    rise = at(result, "arm_left")[:, 2] - at(result, "arm_right")[:, 2]
    assert np.degrees(np.ptp(np.arcsin(rise / 0.5))) < 15
