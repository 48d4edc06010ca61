"""The command on files whose rigs need more than a look at the rest pose."""

import json
import os
from dataclasses import replace

import numpy as np
import pytest

from sata_blender import api
from sata_blender.errors import SataError
from sata_blender.motion.core import quat
from sata_blender.motion.core.clip import Clip
from sata_blender.motion.files import bvh
from sata_blender.motion.procedural.skeletons import human
from tests.support import (
    SHARED,
    X,
    Z,
    degrees,
    direction,
    limb_error,
    needs_shared,
    posed,
    sata,
    turn,
    walk,
)
from tools.blenders import find_blender, run_python

RIGHT_ARM = "arm_right", "arm_right_end"
NODES = """
import bpy, json
bpy.ops.wm.read_homefile(use_empty=True)
nodes = []
for name, parent, offset in json.loads({joints!r}):
    bpy.context.collection.objects.link(node := bpy.data.objects.new(name, None))
    node.parent, node.location = nodes[parent] if parent >= 0 else None, offset
    nodes.append(node)
for frame, angle in ((1, 0), (30, 1)):
    (arm := bpy.data.objects["upperarm.L"]).rotation_euler.y = angle
    arm.keyframe_insert("rotation_euler", frame=frame)
bpy.context.scene.frame_set(1)
bpy.ops.export_scene.gltf(filepath={path!r})
"""
BLOCKS = """
import bpy
bpy.ops.wm.read_homefile(use_empty=True)
def part(name, parent, pivot, middle, size):
    bpy.ops.mesh.primitive_cube_add(size=1, location=middle, scale=size)
    (cube := bpy.context.object).name = name + " cube"
    bpy.context.collection.objects.link(node := bpy.data.objects.new(name, None))
    node.parent, node.location = parent, [a - b for a, b in zip(pivot, (0, 0, 0.8 * bool(parent)))]
    cube.parent, cube.location = node, [a - b for a, b in zip(middle, pivot)]
    return node
body = part("body", None, (0, 0, 0.8), (0, 0, 1.15), (0.4, 0.2, 0.7))
part("head", body, (0, 0, 1.5), (0, -0.02, 1.7), (0.4, 0.4, 0.4))
for side, x in (("left", 1), ("right", -1)):
    part(f"leg_{{side}}", body, (0.1 * x, 0, 0.8), (0.1 * x, 0, 0.4), (0.2, 0.2, 0.8))
    arm = part(f"arm_{{side}}", body, (0.3 * x, 0, 1.45), (0.3 * x, 0, 1.1), (0.2, 0.2, 0.7))
for frame, angle in ((1, 1.5), (30, 2.5)) * {is_animated}:  # a clip that starts far from the rest
    arm.rotation_euler.y = angle
    arm.keyframe_insert("rotation_euler", frame=frame)
bpy.ops.export_scene.gltf(filepath={path!r}, export_format="GLTF_SEPARATE")
"""
CUBES_WALK = """
import bpy, numpy as np
bpy.ops.wm.read_homefile(use_empty=True)
bpy.ops.import_scene.gltf(filepath="out.glb")
cubes, paths = [each for each in bpy.data.objects if each.name.endswith(" cube")], []
for frame in range(1, 50):
    bpy.context.scene.frame_set(frame)
    paths.append([cube.matrix_world.translation[:] for cube in cubes])
paths = {cube.name.split()[0]: path for cube, path in zip(cubes, np.swapaxes(paths, 0, 1))}
assert len(paths) == 6 and np.ptp(paths["body"][:, 1]) > 1
assert np.ptp((paths["leg_left"] - paths["leg_right"])[:, 1]) > 0.3
for name, height in (("head", 1.7), ("arm_left", 1.1), ("arm_right", 1.1), ("leg_left", 0.4)):
    assert np.abs(paths[name][:, 2] - height).max() < 0.12, name
"""
DRESSED = """
import bpy
bpy.ops.wm.read_homefile(use_empty=True)
for name, parts in (("Body", ""), ("Jacket", ("spine", "upperarm", "forearm"))):
    bpy.ops.import_anim.bvh(filepath={rig!r})
    (rig := bpy.context.object).name = name
    rig.animation_data_clear()
    bones = [bone for bone in rig.data.bones if bone.name.startswith(parts)]
    mesh = bpy.data.meshes.new(name)
    corners = [b.head_local.lerp(b.tail_local, t) for b in bones for t in (0, 0.5, 1)]
    mesh.from_pydata(corners, [], [range(i, i + 3) for i in range(0, len(corners), 3)])
    bpy.context.collection.objects.link(skin := bpy.data.objects.new(name + " skin", mesh))
    skin.parent, skin.modifiers.new("Skin", "ARMATURE").object = rig, rig
    for i, bone in enumerate(bones):
        skin.vertex_groups.new(name=bone.name).add(range(3 * i, 3 * i + 3), 1, "REPLACE")
bpy.ops.wm.save_as_mainfile(filepath={path!r})
"""
STAYS_ON = """
import bpy
bpy.ops.wm.read_homefile(use_empty=True)
getattr(bpy.ops.import_scene, {path!r}[-3:].replace("glb", "gltf"))(filepath={path!r})
bpy.context.scene.frame_set(30)
a, b = (o.matrix_world @ o.pose.bones["hand.L"].head for o in bpy.data.objects if o.pose)
assert (a - b).length < 1e-3 and a.y < -0.5, (a, b)
"""


@pytest.fixture(autouse=True)
def _in_the_folder(files, monkeypatch):
    monkeypatch.chdir(files)
    monkeypatch.setenv("BLENDER", os.environ.get("BLENDER") or str(find_blender()))


def test_a_gltf_clip_without_a_skin(files):
    skeleton = human()
    joints = list(
        zip(skeleton.names, skeleton.parents.tolist(), skeleton.offsets.tolist(), strict=True)
    )
    assert not run_python(
        find_blender(), NODES.format(joints=json.dumps(joints), path=str(files / "clip.glb"))
    )
    arm = direction(api.retarget("clip.glb", "tall.bvh").clip, "upperarm.L", "forearm.L")
    assert degrees(arm[0], arm[-1]) == pytest.approx(57.3, abs=2)


@pytest.mark.parametrize("is_animated", [True, False])
def test_a_body_of_rigid_parts_keeps_its_meshes_and_its_own_rest_pose(files, is_animated):
    assert not run_python(
        find_blender(), BLOCKS.format(is_animated=is_animated, path=str(files / "blocks.gltf"))
    )
    gltf = json.loads((files / "blocks.gltf").read_text())
    for node in gltf["nodes"]:
        node.pop("rotation", None)
    (files / "blocks.gltf").write_text(json.dumps(gltf))
    result = api.retarget("clips/walk.bvh", "blocks.gltf")
    assert degrees(direction(Clip.at_rest(result.clip.skeleton), *RIGHT_ARM), -Z) < 1
    assert not result.save("out.glb").failures
    assert not run_python(find_blender(), CUBES_WALK)


@pytest.mark.parametrize("suffix", [".glb", ".fbx"])
def test_clothes_on_their_own_armature_are_written_with_the_body(files, suffix):
    paths = {"rig": str(files / "tall.bvh"), "path": str(files / "hero.blend")}
    assert not run_python(find_blender(), DRESSED.format(**paths))
    api.retarget("clips/walk.bvh", "hero.blend").save(out := files / f"out{suffix}")
    assert not run_python(find_blender(), STAYS_ON.format(path=str(out)))


def test_a_result_that_fails_its_check_is_written_and_has_an_exit_status_of_its_own(files):
    code = """
import bpy
bpy.ops.wm.read_homefile(use_empty=True)
bpy.ops.import_anim.bvh(filepath="tall.bvh")
limit = bpy.context.object.pose.bones["upperarm.L"].constraints.new("LIMIT_ROTATION")
limit.owner_space, limit.use_limit_x, limit.use_limit_z = "LOCAL", True, True
bpy.ops.wm.save_as_mainfile(filepath={path!r})
"""
    assert not run_python(find_blender(), code.format(path=str(files / "held.blend")))
    done = sata("retarget", "clips/walk.bvh", "held.blend", "-o", "out.blend")
    assert (done.returncode, done.stderr) == (3, "sata: 1 of 1 results failed their check.\n")
    assert done.stdout.splitlines()[1].startswith("  Check failed on tall, upperarm.L: ")
    assert (files / "out.blend").is_file()


@pytest.mark.parametrize("reference", [1, "tall.bvh"])
def test_a_reference_pose_is_a_frame_or_a_file(files, reference):
    bow = posed(human(), {"spine1": turn(X, 25)})
    bvh.write(
        files / "bowed.bvh", bvh.from_clip(walk().resting_as(bow.rotations[0], bow.positions[0]))
    )
    plain, mended = (
        api.retarget(api.load_take("bowed.bvh", reference=each), "tall.bvh").clip
        for each in (None, reference)
    )
    assert degrees(direction(plain, "spine1", "neck"), Z).mean() > 15
    assert degrees(direction(mended, "spine1", "neck"), Z).mean() < 6


@pytest.mark.parametrize(
    ("reference", "words"), [(900, "has no frame 900"), ("Idle", "is no frame, action")]
)
def test_a_reference_that_is_not_there_is_named(reference, words):
    with pytest.raises(SataError, match=words):
        api.load("clips/walk.bvh", reference=reference)


def test_a_bvh_whose_rest_pose_lies_on_its_side(files):
    source, over = walk(), turn(np.array([0, 1.0, 0]), 90)
    lying = source.resting_as(
        np.tile(over, (len(source.skeleton), 1)), quat.rotate(over, source.skeleton.rest)
    )
    bvh.write(files / "side.bvh", bvh.from_clip(lying))
    result = api.retarget("side.bvh", "tall.bvh")
    assert result.report[0] == "Biped to biped"
    assert limb_error(source, result.clip) < 2


@needs_shared
@pytest.mark.parametrize(
    "reference", [None, SHARED / "rigs" / "ozz_character.fbx"], ids=["alone", "with its character"]
)
def test_the_ozz_run_on_the_sample_human(reference):
    def limbs(parts, sides):
        pairs = zip(parts.split()[::2], parts.split()[1::2], strict=True)
        return [(a.format(side), b.format(side)) for a, b in pairs for side in sides]

    take = api.load_take(SHARED / "rigs" / "ozz_run_no_mesh.fbx", reference=reference)
    source = replace(
        take.clip,
        skeleton=replace(take.clip.skeleton, names=tuple(map(str.lower, take.clip.skeleton.names))),
    )
    result = api.retarget(take, SHARED / "rigs" / "mesh2motion_human.glb")
    theirs = limbs("{}arm {}forearm {}forearm {}hand {}upleg {}leg {}leg {}foot", ("left", "right"))
    ours = limbs(
        "upperarm_{} lowerarm_{} lowerarm_{} hand_{} thigh_{} calf_{} calf_{} foot_{}", "lr"
    )
    assert (
        max(limb_error(source, result.clip, [a], [b]) for a, b in zip(theirs, ours, strict=True))
        < 5
    )
    assert not [line for line in result.report if line.startswith("Check")]
