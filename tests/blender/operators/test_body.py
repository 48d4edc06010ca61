"""Mending what a body is taken for: another reading, its plan, its front, and a reference pose."""

import bpy
import numpy as np
import pytest

from sata_blender.motion.core.clip import Clip
from sata_blender.motion.files import bvh
from sata_blender.motion.procedural.skeletons import dog, human
from tests.blender.scenes import (
    analysis_of,
    animate,
    build,
    changes,
    played,
    reopen,
    retarget,
    snapshot,
)
from tests.support import X, Y, Z, both_sides, degrees, direction, nameless, posed, turn, walk
from tools.stage import select


def front_of(armature):
    return np.round(analysis_of(armature).rig.anatomy.reading.choice.front, 2).tolist()


def test_one_click_picks_another_reading_which_is_kept_and_turns_with_the_object(tmp_path):
    select(rig := build(nameless(dog()), "Dog"))
    ways = [
        np.round(each.anatomy.reading.choice.front).tolist()
        for each in analysis_of(rig).alternatives
    ]
    assert front_of(rig) == [0, -1, 0]
    bpy.ops.sata.pick_reading(index=1 + ways.index([0, 1, 0]))
    select(rig := reopen(tmp_path / "shot.blend")["Dog"])
    assert front_of(rig) == [0, 1, 0]
    assert not analysis_of(rig).rig.anatomy.doubts
    rig.rotation_euler.z = np.pi / 2
    retarget(animate(walk().frames(slice(1))), rig)
    tail_end = direction(played(rig), "Bone.000", "Bone.003")[0]
    assert degrees(tail_end * [1, 1, 0], X) < 20
    bpy.ops.sata.reset_body()
    assert not rig.sata_body


def test_saying_the_plan_and_the_front_reaches_a_preset(tmp_path):
    select(rig := build(nameless(dog())))
    bpy.ops.sata.set_plan(plan="DINOSAUR")
    bpy.ops.sata.set_front(way="-Y")
    body = analysis_of(rig).rig.body
    assert (body.plan, len(body.legs), len(body.limbs)) == ("dinosaur", 2, 4)
    bpy.ops.sata.annotations_export(filepath=str(tmp_path / "rig.json"))
    select(other := build(nameless(dog())))
    bpy.ops.sata.annotations_import(filepath=str(tmp_path / "rig.json"))
    assert analysis_of(other).rig.body.plan == "dinosaur"


def bowed():
    """A human who rests in a bow, with a clip whose first frame stands and whose last nods."""
    bow = posed(human(), {"spine1": turn(X, 25)} | both_sides({"clavicle": turn(Y, -20)}))
    clip = posed(human(), {"head": turn(X, np.linspace(0, 30, 10))}, 10)
    return clip.resting_as(bow.rotations[0], bow.positions[0])


@pytest.mark.parametrize("way", ["FRAME", "ACTION", "ARMATURE", ".bvh", ".glb", ".fbx", ".blend"])
@pytest.mark.parametrize("is_target", [False, True], ids=["source", "target"])
def test_a_reference_pose_takes_the_bow_out_of_a_rest_pose(way, is_target, tmp_path):
    straight, path = build(human(), "Straight"), tmp_path / f"straight{way}"
    if way == ".bvh":
        bvh.write(path, bvh.from_clip(Clip.at_rest(human())))
    elif way == ".blend":
        bpy.data.libraries.write(str(path), {straight})
    elif way in (".glb", ".fbx"):
        (bpy.ops.export_scene.gltf if way == ".glb" else bpy.ops.export_scene.fbx)(
            filepath=str(path)
        )
    select(rig := animate(bowed(), "Bowed"))
    before = snapshot()
    if way.startswith("."):
        bpy.ops.sata.reference_file(filepath=str(path))
    else:
        bpy.ops.sata.reference_pose(source=way, frame=1, action="Walk", armature="Straight")
    assert all(
        path.endswith(("sata_body", "sata_reference", "properties"))
        for path in changes(before, snapshot())
    )
    retarget(*((animate(walk(cycles=1)), rig) if is_target else (rig, straight)))
    result = played(rig if is_target else straight)
    assert degrees(direction(result, "spine1", "neck"), Z).max() < 4
    assert np.abs(direction(result, "clavicle.L", "upperarm.L")[:, 2]).max() < 0.02


def test_a_reference_with_other_bones_is_refused():
    build(nameless(human()), "Stranger")
    select(rig := build(human()))
    with pytest.raises(RuntimeError, match="Stranger cannot be the reference pose"):
        bpy.ops.sata.reference_pose(source="ARMATURE", armature="Stranger")
    assert not rig.sata_body
