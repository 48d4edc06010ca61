"""Rigs as users really have them."""

from dataclasses import replace
from itertools import cycle

import bpy
import numpy as np
import pytest
from mathutils import Matrix, Vector

from sata_blender.motion.core import quat
from sata_blender.motion.core.arrays import length, ramp
from sata_blender.motion.procedural.skeletons import dog, human
from tests.blender.scenes import (
    add_skin,
    animate,
    build,
    edit,
    installed,
    played,
    retarget,
    skin_at,
)
from tests.support import (
    LIMBS,
    X,
    Y,
    Z,
    along_one_axis,
    at,
    both_sides,
    from_joints,
    joints_of,
    limb_error,
    nameless,
    posed,
    turn,
    walk,
    with_rest,
)  # fmt: skip


def test_an_a_pose_with_a_shape_key_is_left_as_it_was():
    source = animate(walk(with_rest(human(), both_sides({"thigh": turn(Y, -20)}))))
    target = build(with_rest(human(), both_sides({"upperarm": turn(Y, 45)})))
    skin = add_skin(target)

    def model():
        shapes = [point.co[:] for key in skin.data.shape_keys.key_blocks for point in key.data]
        return shapes, [np.array(bone.matrix_local).tolist() for bone in target.data.bones]

    before = model()
    retarget(source, target)
    assert limb_error(played(source), played(target)) < 2
    assert model() == before


def test_rest_poses_that_are_no_body():
    source = animate(along_one_axis(walk()))
    target = animate(along_one_axis(walk(human(shin=0.5), step=0.4)), "Target")
    retarget(source, target)
    assert limb_error(played(source), played(target)) < 2


@pytest.mark.parametrize("skeleton", [human(), dog()], ids=["human", "dog"])
@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize("sideways", [False, True], ids=["rolls", "tails"])
def test_rolls_and_tails_do_not_move_the_skin(skeleton, seed, sideways):
    source, rng = animate(walk(cycles=1)), np.random.default_rng(seed)
    plain, odd = build(skeleton), build(skeleton)
    skins = add_skin(plain), add_skin(odd)

    def scramble(bones):
        for bone in bones:
            if sideways:
                bone.tail = bone.head + Vector(rng.normal(size=3)).normalized() * 0.05
            bone.roll = rng.uniform(-np.pi, np.pi)

    edit(odd, scramble)
    retarget(source, plain, odd)
    for frame in (1, 10, 25):
        assert length(skin_at(skins[0], frame) - skin_at(skins[1], frame)).max() < 1e-3 * 0.7


def test_an_unapplied_transform_gives_the_same_result_in_the_world():
    source, place = animate(walk(cycles=1)), np.array([3, 2, 0])
    applied = build(replace(human(), rest=human().rest + place))
    scaled = build(replace(human(), rest=100 * quat.rotate(turn(X, -90), human().rest)))
    scaled.parent = bpy.data.objects.new("Empty", None)
    bpy.context.scene.collection.objects.link(scaled.parent)
    scaled.parent.location = place
    scaled.matrix_basis = Matrix.Rotation(np.pi / 2, 4, "X") @ Matrix.Scale(0.01, 4)
    retarget(source, applied, scaled)
    assert np.allclose(played(scaled).positions, played(applied).positions, atol=1e-3)
    assert np.allclose(at(played(scaled), "hips")[0, :2], place[:2], atol=0.01)


def test_connected_hinged_and_world_space_bones():
    joints = joints_of(human()) | {"root": (None, (0, 0, 0))}
    joints["hips"] = ("root", joints["hips"][1])
    source, targets = (
        animate(walk(cycles=1)),
        [build(from_joints("Rooted", joints)) for _ in range(3)],
    )
    edit(targets[1], lambda bones: setattr(bones["hips"], "use_connect", True))
    targets[2].data.bones["hips"].use_local_location = False
    targets[2].data.bones["upperarm.L"].use_inherit_rotation = False
    retarget(source, *targets)
    for target in targets[1:]:
        assert np.allclose(
            played(target).positions[:, 1:], played(targets[0]).positions[:, 1:], atol=1e-4
        )


def test_a_pirouette_and_a_backflip_in_every_rotation_mode():
    time = np.arange(70.0)
    spin = quat.mul(turn(Z, 720 * ramp(time, 0, 35)), turn(X, -360 * ramp(time, 38, 66)))
    jump = np.outer(np.sin(np.pi * ramp(time, 36, 68)), 0.9 * Z)
    source = animate(
        posed(human(), {"hips": spin, "upperarm.L": turn(Y, 80 * np.sin(time / 6))}, 70, jump)
    )
    targets = [build(human()) for _ in range(4)]
    modes = ["QUATERNION", "XYZ", "ZXY", "AXIS_ANGLE"]
    for index, target in enumerate(targets):
        for bone, mode in zip(target.pose.bones, cycle(modes[index:] + modes[:index])):
            bone.rotation_mode = mode
    retarget(source, *targets)
    for target in targets:
        result = played(target, np.arange(1, 70.5, 0.5))
        assert limb_error(played(source), result.frames(slice(None, None, 2))) < 2
        whole, halves = result.rotations[::2], result.rotations[1::2]
        step = quat.angle(quat.relative(whole[:-1], whole[1:]))
        for neighbour in (whole[:-1], whole[1:]):
            assert np.all(quat.angle(quat.relative(neighbour, halves)) < step + 0.02)
    curves = installed("scene.compat").playing_curves(targets[0])
    hips = [
        [key.co.y for key in c.keyframe_points]
        for c in curves
        if 'hips"].rotation_q' in c.data_path
    ]
    assert np.all(np.sum(np.array(hips)[:, 1:] * np.array(hips)[:, :-1], axis=0) > 0)
    assert all(curve.group.name in curve.data_path for curve in curves)


def test_a_nameless_rig_with_two_roots_a_zero_offset_and_300_bones():
    joints = joints_of(human()) | {"prop": (None, (1, 0, 0)), "prop_end": ("prop", (1, 0, 0.2))}
    joints["waist"], joints["spine1"] = (
        ("hips", joints["spine1"][1]),
        ("waist", joints["spine1"][1]),
    )
    rng = np.random.default_rng(0)
    for strand in range(62):
        point = joints["head"][1] + (0, 0, 0.1) + rng.normal(0, 0.04, 3)
        for link in range(5):
            joints[f"hair{strand}.{link}"] = (
                f"hair{strand}.{link - 1}" if link else "head",
                point - 0.02 * link * Z,
            )
    skeleton = from_joints("Odd", joints)
    source, hidden = animate(walk(cycles=1)), nameless(skeleton)
    target = build(replace(hidden, rest=quat.rotate(turn(Z, 90), skeleton.rest)))
    assert len(target.data.bones) >= 300
    retarget(source, target)
    alias = dict(zip(skeleton.names, hidden.names, strict=True))
    assert (
        limb_error(played(source), played(target), ours=[(alias[a], alias[b]) for a, b in LIMBS])
        < 2
    )


def test_a_hidden_source_whose_travel_is_on_the_object():
    clip = walk(cycles=1)
    travel = clip.positions[:, :1] * (1, 1, 0)
    source, target = animate(replace(clip, positions=clip.positions - travel)), build(human())
    for frame, place in enumerate(travel[:, 0], start=1):
        source.location = place
        source.keyframe_insert("location", frame=frame)
    source.hide_viewport = True
    retarget(source, target)
    assert np.allclose(at(played(target), "hips"), at(clip, "hips"), atol=0.01)


def test_a_range_that_starts_between_frames_still_loops():
    source, target = animate(walk(cycles=1), first=-10.5), build(dog())
    retarget(source, target)
    assert tuple(target.animation_data.action.frame_range) == (-10.5, 21.5)
    ends = played(target, [-10.5, 21.5]).rotations
    assert quat.angle(quat.relative(*ends)).max() < 1e-3


@pytest.mark.parametrize(
    ("metarig", "plan"),
    [
        ("human", "biped"),
        ("wolf", "quadruped"),
        ("horse", "quadruped"),
        ("cat", "quadruped"),
        ("bird", "bird"),
        ("shark", "fish"),
    ],
)
def test_rigifys_metarigs_which_training_never_saw(metarig, plan):
    bpy.ops.preferences.addon_enable(module="rigify")
    getattr(bpy.ops.object, f"armature_{metarig}_metarig_add")()
    target = bpy.context.object
    retarget(animate(walk(cycles=1)), target)
    report = installed("operators.base").status.results[0].report
    assert report[0] == f"Biped to {plan}"
    assert plan == "fish" or any(line.startswith("Foot slide: 0.") for line in report)
    assert not [line for line in report if line.startswith("Check")]
