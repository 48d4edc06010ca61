"""What `sata` makes of the files that Blender users really save."""

import json
import os
import struct
import subprocess
from dataclasses import replace

import bpy
import numpy as np
import pytest

from sata_blender.motion.core import quat
from sata_blender.motion.core.arrays import length
from sata_blender.motion.files import bvh
from sata_blender.motion.procedural.skeletons import dog, human
from tests import support
from tests.blender import control_rigs
from tests.blender.scenes import add_skin, animate, build, played
from tests.support import SHARED, X, at, needs_shared, turn, walk, without
from tools.stage import import_rig


@pytest.fixture(autouse=True)
def _here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("BLENDER", bpy.app.binary_path)
    bvh.write(tmp_path / "walk.bvh", bvh.from_clip(walk(cycles=1)))


def sata(*arguments):
    return support.sata(*arguments, command=[os.environ["SATA_PYTHON"], "-m", "sata_blender.cli"])


def save(name):
    bpy.ops.wm.save_as_mainfile(filepath=os.path.abspath(name))  # noqa: PTH100


def imported(path):
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.render.fps = 30
    return import_rig(path)


def triangle(name, parent=None):
    made = bpy.data.objects.new(name, bpy.data.meshes.new(name))
    made.data.from_pydata([(0, 0, 0), (1, 0, 0), (0, 1, 0)], [], [(0, 1, 2)])
    bpy.context.scene.collection.objects.link(made)
    made.parent = parent
    return made


@pytest.mark.parametrize("suffix", [".glb", ".fbx"])
def test_a_blend_files_scene_stays_out_of_the_exported_character(tmp_path, suffix):
    rig = control_rigs.switchable()
    triangle("Sword", rig).parent_type = "BONE"
    bpy.data.objects["Sword"].parent_bone = "hand.R"
    triangle("Body").modifiers.new("Skin", "ARMATURE").object = rig
    bpy.data.objects["Body"].vertex_groups.new(name="hips").add([0, 1, 2], 1, "REPLACE")
    save("clean.blend")
    rig.pose.bones["root"].custom_shape = triangle("Widget", rig)
    rig.parent, triangle("Spare hat", rig).hide_render = triangle("Floor"), True
    bpy.ops.object.camera_add()
    bpy.context.scene.render.frame_map_new, rig.data.pose_position = 250, "REST"
    rig.hide_set(True)
    save("messy.blend")
    results = []
    for name in ("clean", "messy"):
        assert sata("retarget", "walk.bvh", f"{name}.blend", "-o", name + suffix).stderr == ""
        results.append(played(imported(tmp_path / (name + suffix))).positions)
        names = {each.name for each in bpy.data.objects} - {"Icosphere", "Floor place"}
        assert names == {"Rig", "Sword", "Body"}
    assert np.ptp(results[0][:, :, 1], axis=0).max() > 1
    assert np.allclose(*results, atol=1e-4)


def test_rigifys_metarig_and_widgets_are_not_exported(tmp_path):
    steps = (
        "preferences.addon_enable(module='rigify')",
        "object.armature_basic_human_metarig_add()",
        "pose.rigify_generate()",
        f"wm.save_as_mainfile(filepath={str(tmp_path / 'hero.blend')!r})",
    )
    script = "; bpy.ops.".join(["import bpy", *steps])  # not in a Blender that imports glTF later
    subprocess.run(
        [bpy.app.binary_path, "-b", "--factory-startup", "--python-expr", script], check=True
    )
    assert sata("retarget", "walk.bvh", "hero.blend", "-o", "hero.glb").stderr == ""
    data = (tmp_path / "hero.glb").read_bytes()
    content = json.loads(data[20 : 20 + struct.unpack_from("<I", data, 12)[0]])
    assert [content["nodes"][node]["name"] for node in content["scenes"][0]["nodes"]] == ["rig"]
    assert "meshes" not in content


def test_a_blend_result_keeps_the_targets_scene_and_what_it_links(tmp_path):
    bpy.data.libraries.write(str(tmp_path / "set.blend"), {triangle("Floor")})
    with bpy.data.libraries.load(str(tmp_path / "set.blend"), link=True, relative=False) as (
        _,
        wanted,
    ):
        wanted.objects = ["Floor"]
    bpy.context.scene.collection.objects.link(wanted.objects[0])
    build(human(), "Hero").data.pose_position = "REST"
    save("hero.blend")
    assert (
        "one of the inputs" in sata("retarget", "walk.bvh", "hero.blend", "-o", "set.blend").stderr
    )
    assert "Rest Position" in sata("retarget", "walk.bvh", "hero.blend", "-o", "out.blend").stdout
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "out.blend"))
    assert sorted(each.name for each in bpy.context.scene.objects) == ["Floor", "Floor", "Hero"]
    assert bpy.data.objects["Hero"].data.pose_position == "REST"


def colours():
    images = [image for image in bpy.data.images if image.packed_file]
    return sorted(tuple(np.round(image.pixels[:3], 1)) for image in images)


def test_an_fbx_result_keeps_every_embedded_texture(tmp_path):
    rig = build(human(), "Hero")
    for name, colour in (("Red", (1, 0, 0, 1)), ("Blue", (0, 0, 1, 1))):
        material, part = bpy.data.materials.new(name), triangle(name, rig)
        material.use_nodes, image = True, bpy.data.images.new(name, 4, 4)
        image.pixels = colour * 16
        image.pack()
        tree, texture = material.node_tree, material.node_tree.nodes.new("ShaderNodeTexImage")
        texture.image = image
        tree.links.new(texture.outputs[0], tree.nodes["Principled BSDF"].inputs["Base Color"])
        part.data.materials.append(material)
        part.data.uv_layers.new()
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "hero.glb"))
    for target, out in (
        ("hero.glb", "once.fbx"),
        ("once.fbx", "twice.fbx"),
        ("hero.glb", "out.gltf"),
    ):
        assert sata("retarget", "walk.bvh", target, "-o", out).stderr == ""
        imported(tmp_path / out)
        assert colours() == [(0, 0, 1), (1, 0, 0)]


@needs_shared
def test_the_knights_texture_is_in_its_fbx(tmp_path):
    assert (
        sata("retarget", "walk.bvh", SHARED / "rigs/kaykit_knight.glb", "-o", "out.fbx").stderr
        == ""
    )
    imported(tmp_path / "out.fbx")
    meshes = [each for each in bpy.data.objects if each.type == "MESH"]
    nodes = [node for mesh in meshes for node in mesh.active_material.node_tree.nodes]
    assert {tuple(node.image.size) for node in nodes if node.type == "TEX_IMAGE"} == {(1024, 1024)}


@pytest.mark.parametrize("suffix", [".glb", ".fbx"])
def test_a_z_up_bvh_target_gives_the_same_result_in_any_format(tmp_path, suffix):
    file = bvh.from_clip(walk(human(thigh=0.5), cycles=1))
    for joint in file.joints:
        joint.offset = quat.rotate(turn(X, 90), joint.offset)
    bvh.write(tmp_path / "z_up.bvh", bvh.Bvh("Z up", file.joints, file.values[:0], 1 / 30))
    for out in ("out.bvh", f"out{suffix}"):
        assert sata("retarget", "walk.bvh", "z_up.bvh", "-o", out).stderr == ""
    expected, result = (
        bvh.read(tmp_path / "out.bvh").clip(),
        played(imported(tmp_path / f"out{suffix}")),
    )
    assert at(result, "head")[:, 2].min() > 1.4
    for name in ("head", "hand.L", "foot.R"):
        assert length(at(result, name) - at(expected, name)).max() < 1e-3


@pytest.mark.parametrize(
    "command",
    [
        "blend two.blend walk.bvh walk.bvh -o out.bvh",
        "blend walk.bvh two.blend walk.bvh -o out.bvh",
        "blend walk.bvh walk.bvh two.blend -o out.blend",
        "finetune two.blend -o out.safetensors --minutes 0.01",
        "generate walk two.blend -o out.blend",
        "describe two.blend",
    ],
)
def test_an_error_names_a_flag_that_its_command_has(command):
    animate(walk(cycles=1), "Hero"), animate(walk(dog(), cycles=1), "Dog")
    save("two.blend")
    error = sata(*command.split()).stderr
    assert "holds the armatures" in error
    done = sata(*command.split(), error.split()[-1].rstrip("."), "Hero")
    assert done.returncode == 0 or "cm before" in done.stderr, done.stderr


def test_no_action_of_a_source_is_passed_over_in_silence():
    whole = animate(walk(cycles=1), "Whole")
    action, whole.animation_data.action.use_fake_user = whole.animation_data.action, True
    bpy.data.objects.remove(whole)
    add_skin(animate(walk(without(human(), "index", "ring", "pinky", "thumb"), cycles=1), "Hero"))
    action.name, animate(walk(cycles=1), "Twin").animation_data.action.name = "Loose", "Theirs"
    save("clips.blend")
    said = sata(
        "retarget", "clips.blend", "walk.bvh", "-o", "out/", "--source-armature", "Hero"
    ).stdout
    assert "Left out Theirs: it belongs to Twin" in said
    assert "Left out Loose: it belongs to Twin" in said
    bpy.data.objects.remove(bpy.data.objects["Twin"])
    save("clips.blend")
    assert (
        "Loose also animates 24 bones"
        in sata("retarget", "clips.blend", "walk.bvh", "-o", "all/").stdout
    )


def test_a_bvh_result_is_upright_and_of_full_size_whatever_the_objects_transform(tmp_path):
    rig = build(replace(human(), rest=quat.rotate(turn(X, 90), human().rest) / 100), "Hero")
    rig.rotation_euler.x, rig.scale = -np.pi / 2, (100,) * 3
    save("hero.blend")
    assert sata("retarget", "walk.bvh", "hero.blend", "-o", "out.bvh").stderr == ""
    result = played(imported(tmp_path / "out.bvh"))
    for name in ("head", "hand.L", "foot.R"):
        assert length(at(result, name) - at(walk(cycles=1), name)).max() < 0.02
