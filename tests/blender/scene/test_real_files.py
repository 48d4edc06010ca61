"""The sample rigs, as Blender's own importers bring them in."""

from itertools import pairwise

import bpy
import numpy as np
import pytest

from sata_blender.motion.core import quat
from sata_blender.motion.core.arrays import LEVEL, UP, dot, length, unit
from tests.blender.scenes import frames_of, installed, played, played_together, report, retarget
from tests.support import SHARED, at, degrees, direction, limb_error, needs_shared
from tools.stage import import_rig

pytestmark = needs_shared
FILES = sorted((SHARED / "rigs").glob("*_*.*"))
CLIPS = {"human": "Charleston", "knight": "Walking_A", "snake": "winding", "shark": "Swim"}
CLIPS["character"] = CLIPS["mesh"] = ""  # one has none, and the other plays its only one
NOT_WALKS = ("human", "dance", "snake", "shark", "no_mesh")


def load(word):
    path = next(path for path in FILES if word in path.stem)
    return import_rig(
        path, "" if path.suffix == ".bvh" else CLIPS.get(path.stem.split("_")[-1], "Walk")
    )


def limbs(*chains):
    return [
        (a.format(s), b.format(s))
        for names, sides in chains
        for s in sides
        for a, b in pairwise(names)
    ]


def humanoid(arm, leg, sides):
    return limbs((arm, sides), (leg, sides))


CMU = humanoid(("{}Arm", "{}ForeArm", "{}Hand"), ("{}UpLeg", "{}Leg", "{}Foot"), ("Left", "Right"))
HUMANOIDS = {
    "human": humanoid(
        ("upperarm_{}", "lowerarm_{}", "hand_{}"), ("thigh_{}", "calf_{}", "foot_{}"), "lr"
    ),
    "knight": humanoid(
        ("upperarm.{}", "lowerarm.{}", "wrist.{}"), ("upperleg.{}", "lowerleg.{}", "foot.{}"), "lr"
    ),
}


@pytest.mark.parametrize("name", HUMANOIDS)
@pytest.mark.parametrize("real_time", [True, False], ids=["real time", "slow, as imported"])
def test_the_cmu_walk_on_humanoids(name, real_time):
    source = import_rig(SHARED / "rigs" / "cmu_02_01_walk.bvh", real_time=real_time)
    target = load(name)
    theirs = played(source)
    bpy.context.scene.sata.avoid_skin = name != "knight"  # whose arms would hang inside its trunk
    for raw, most in ((True, 15), (False, 2)):
        retarget(source, target, raw=raw)
        error = limb_error(theirs, played(target), CMU, HUMANOIDS[name])
        print(f"{name}, raw={raw}: limbs within {error:.2f} degrees")
        assert error < most


def test_the_cmu_walk_is_a_four_legged_gait_on_the_unseen_fox():
    source, fox = load("02_01_walk"), load("fox")
    retarget(source, fox, raw=True)
    result = played(fox).frames(slice(2, None))
    fore, hind = (
        direction(result, "Hips", name)[:, 1] for name in ("Front_Leg_Foot_L", "Back_Leg_Foot_R")
    )
    print(f"fox, raw: front stride {np.ptp(fore) / np.ptp(hind):.2f} of the hind")
    assert np.corrcoef(fore, hind)[0, 1] > 0.8
    assert np.ptp(fore) > 0.7 * np.ptp(hind) > 0.3


def rig_of(armature):
    layout = installed("scene.rigs").layout_of(armature, bpy.context.scene)
    bones = installed("scene.read.armature").read_bones(
        armature, layout, np.array(armature.matrix_world)
    )
    return installed("motion.body.rig").Rig.of(bones.skeleton)


def planted_share(paths, leg, treadmill):
    """[legs]: the share of steps in which a foot's stillest joint keeps its place and is lowest."""
    shares = []
    for path in paths:
        speeds = length(np.diff(path, axis=0) + treadmill).min(axis=1)
        heights = (path[1:, :, 2] - path[..., 2].min(axis=0)).min(axis=1)
        shares.append(
            np.mean((speeds < max(0.004 * leg, 0.1 * length(treadmill))) & (heights < 0.03 * leg))
        )
    return min(shares)


def test_every_ordered_pair():
    armatures = {path.stem: load(path.stem) for path in FILES}
    for mesh in (each for each in bpy.data.objects if each.type == "MESH"):
        mesh.hide_viewport = True
    rigs, faults = {name: rig_of(armature) for name, armature in armatures.items()}, []
    sources = {name: each for name, each in armatures.items() if name != "ozz_character"}
    clips = {name: armature.animation_data.action for name, armature in sources.items()}
    dance = clips["cmu_94_01_dance"]
    dance.use_frame_range, dance.frame_range = True, (300, 400)
    for source, armature in sources.items():
        armature.animation_data.action = clips[source]
        targets = {name: target for name, target in armatures.items() if name != source}
        targets.pop(
            "ozz_run_no_mesh", None
        )  # it rests mid-stride, which `judge` cannot measure from
        retarget(armature, *targets.values())
        frames = frames_of(armature)[2:]
        theirs, *ours = played_together([armature, *targets.values()], frames)
        fastest = quat.speed(theirs.rotations).max()
        for name, result in zip(targets, ours, strict=True):
            found = judge(rigs[name], result, fastest, not source.endswith(NOT_WALKS))
            faults += [f"{source} on {name}: {fault}" for fault in found]
        results = installed("operators.base").status.results
        faults += [f"{source}: {line}" for result in results for line in result.failures]
    assert not faults, "\n".join(faults)


def judge(rig, result, fastest, is_walk):
    body, names = rig.body, result.skeleton.names
    columns = [names.index(rig.bone_name(bone)) for bone in range(len(body))]
    rotations = quat.mul(result.rotations[:, columns], quat.inverse(rig.stance))
    if not np.isfinite(result.positions).all():
        yield "not finite"
    if quat.rotate(rotations[:, body.pelvis], UP)[:, 2].min() < 0.5:
        yield "not the right way up"
    if quat.speed(rotations).max() > max(np.radians(50), 1.5 * fastest):
        yield f"flips by {np.degrees(quat.speed(rotations).max()):.0f} degrees"
    ahead = unit(
        quat.rotate(rotations[:, body.pelvis], np.array([0, -1.0, 0])).mean(axis=0) * LEVEL
    )
    starts, leg = result.positions[:, columns], body.leg_length * rig.scale
    travel = (starts[-1, body.pelvis] - starts[0, body.pelvis]) * LEVEL
    if is_walk and length(travel) > leg and dot(unit(travel), ahead) < 0.9:
        yield "not head first"
    if is_walk and body.legs:
        ends = starts + quat.rotate(rotations, body.vectors) * rig.scale
        paths = [ends[:, limb.sole] for limb in body.legs]
        # An in-place walk is put on whichever forward treadmill suits its feet best.
        paces = [0] if length(travel) > leg else np.linspace(0.01, 0.25, 200)
        share = max(planted_share(paths, leg, ahead * pace * leg) for pace in paces)
        if share < 0.25:
            yield f"a foot is planted for only {share:.0%} of the time"


@pytest.mark.parametrize(
    ("file", "clip", "hips"),
    [
        ("kaykit_knight", "Sit_Chair_Idle", "hips"),
        ("kaykit_knight", "Lie_Idle", "hips"),
        ("mesh2motion_fox", "Sit", "Hips"),
        ("mesh2motion_human", "Levitate Idle", "pelvis"),
    ],
)
def test_real_clips_keep_their_height_on_their_own_rig(file, clip, hips):
    source, twin = (import_rig(SHARED / "rigs" / f"{file}.glb", name) for name in (clip, ""))
    retarget(source, twin)
    assert not [line for line in report() if line.startswith("Check") and " off at " in line]
    assert np.abs(at(played(twin), hips) - at(played(source), hips))[:, 2].max() < 0.01


def test_every_clip_of_the_knight_plays_as_the_cat_faces():
    knight, cat = (
        import_rig(SHARED / "rigs" / name) for name in ("kaykit_knight.glb", "quaternius_cat.fbx")
    )
    settings = bpy.context.scene.sata
    settings.source = knight
    bpy.ops.sata.batch_list()
    retarget(knight, cat)
    results, rig = (
        installed("operators.base").status.results,
        installed("scene.jobs.analysis_cache").analysis_of(bpy.context.scene, cat).rig,
    )
    hips = [
        rig.bone_name(leg.segments[0])
        for leg in sorted(rig.body.legs[:2], key=lambda leg: leg.sign)
    ]
    assert len(results) == 76
    for result in results:
        knight.animation_data.action = bpy.data.actions[result.title]
        cat.animation_data.action = bpy.data.actions[result.action]
        x, y, _ = direction(played(knight, [0]), "upperleg.r", "upperleg.l")[0]
        across = direction(played(cat, [0]), *hips)[0] * (1, 1, 0)
        if "Lie" not in result.title and "Death" not in result.title:  # it lies on its side
            assert degrees(across, np.array([-y, x, 0])) < 45, result.title
