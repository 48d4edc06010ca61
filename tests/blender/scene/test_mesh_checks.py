"""A mesh never stays behind its bones in silence."""

import bpy
import numpy as np
import pytest

from sata_blender.motion.core.arrays import length
from sata_blender.motion.procedural.skeletons import human
from tests.blender.likenesses import add_boxes, box, halves, human_rows, make, mesh, warnings
from tests.blender.scenes import animate, build, edit, frames_of, link, report, retarget, skin_at
from tests.support import walk

WAIST = 0, -0.1, 1


def dressed(stray=WAIST, group=None):
    """Each bone has a triangle. The first corner of the first has no weight, or only `group`."""
    target = build(human(), "Target")
    bones = list(target.data.bones)
    points = [b.head_local.lerp(b.tail_local, along) for b in bones for along in (0, 0.5, 1)]
    shirt = link("Shirt", bpy.data.meshes.new("Shirt"))
    shirt.data.from_pydata([stray, *points[1:]], [], np.arange(len(points)).reshape(-1, 3).tolist())
    for index, bone in enumerate(bones):
        corners = range(max(3 * index, 1), 3 * index + 3)
        shirt.vertex_groups.new(name=bone.name).add(corners, 1, "REPLACE")
    if group:
        shirt.vertex_groups.new(name=group).add([0], 1, "REPLACE")
    shirt.parent, shirt.modifiers.new("Armature", "ARMATURE").object = target, target
    return target, shirt


@pytest.mark.parametrize("group", [None, "no such bone"])
def test_one_that_stays_behind_fails_the_result_and_its_mesh_is_named(group):
    retarget(animate(walk()), dressed(group=group)[0])
    assert report()[0].startswith("Check failed on Target")
    assert "vertices that have no weights, in the mesh Shirt" in report()[0]


@pytest.mark.parametrize("case", ["object", "floor", "MASK", "DATA_TRANSFER", "hidden"])
def test_one_that_does_no_harm_fails_nothing(case):
    target, shirt = dressed((0, 0, 0) if case == "floor" else WAIST)
    shirt.hide_render = case == "hidden"
    if case.isupper():
        shirt.modifiers.new(case, case)
    if case == "object":
        bpy.context.scene.sata.root_motion = "OBJECT"
    retarget(animate(walk()), target)
    assert not any(line.startswith("Check") for line in report())


def test_the_object_does_not_take_a_mesh_along_that_is_not_its_child():
    target, shirt = dressed()
    shirt.parent, bpy.context.scene.sata.root_motion = None, "OBJECT"
    retarget(animate(walk()), target)
    assert "in the mesh Shirt" in report()[0]


def test_a_stand_on_the_neutral_bone_stays():
    target, shirt = dressed((0.5, 0, 0), "neutral_bone")
    edit(target, lambda bones: setattr(bones.new("neutral_bone"), "tail", (0, 0, 0.1)))
    retarget(animate(walk()), target)
    assert np.allclose(skin_at(shirt, frames_of(target)[-1])[0], (0.5, 0, 0), atol=1e-5)


def test_those_that_a_gltf_exporter_gave_to_its_neutral_bone_go_with_the_hips():
    target, shirt = dressed(group="neutral_bone")
    edit(target, lambda bones: setattr(bones.new("neutral_bone"), "tail", (0, 0, 0.1)))
    retarget(animate(walk()), target)
    stray, on_the_hips = skin_at(shirt, frames_of(target)[-1])[:2]
    assert length(stray - WAIST) > 1
    assert length(stray - on_the_hips) < 0.2
    assert not any(line.startswith("Check") for line in report())


@pytest.mark.parametrize("case", ["hat", "shape", "wire", "on a bone", "driven", "no other mesh"])
def test_a_mesh_that_only_hangs_from_the_armatures_object(case):
    rig = make(human_rows(), [] if case == "no other mesh" else None)
    hat = mesh(box((0, 0, 1.78), (0, 0, 1.85), 0.1))
    hat.name, hat.parent, hat.display_type = "Hat", rig, "WIRE" if case == "wire" else "TEXTURED"
    if case == "shape":
        rig.pose.bones["head"].custom_shape = hat
    if case == "driven":
        hat.driver_add("location")
    if case == "on a bone":
        hat.parent_type, hat.parent_bone, hat.location.z = "BONE", "head", -1.78
    retarget(animate(walk()), rig)
    assert ("no weights, in the mesh Hat" in report()[0]) == (case in ("hat", "no other mesh"))
    assert report()[0].startswith("Check failed") == (case == "no other mesh")


def test_a_modifier_that_ignores_its_weights():
    target, shirt = dressed(group="hips")
    shirt.modifiers[0].use_vertex_groups = False
    retarget(animate(walk()), target)
    assert "in the mesh Shirt" in report()[0]


@pytest.mark.parametrize("is_late", [False, True])
def test_a_mirror_modifier_after_the_armature_fails_the_result(is_late):
    rows = human_rows()
    rig = make(rows, [name for name in rows if not name.endswith(".R")])
    (body,) = rig.children
    for name in (name for name in rows if name.endswith(".R")):
        body.vertex_groups.new(name=name)
    body.modifiers.new("Mirror", "MIRROR")
    body.modifiers.move(1, int(is_late))
    retarget(animate(walk()), rig)
    assert ("Mirror modifier belongs above Armature" in report()[0]) == is_late


def test_a_body_on_two_armatures_says_so_but_not_two_on_one_spot():
    source, whole = animate(walk(cycles=1)), make(human_rows())
    retarget(source, make(human_rows(), name="Twin"))
    assert not warnings()
    whole.location.x = bpy.data.objects["Twin"].location.x = 5
    pair = halves()
    for one, other in (pair, pair[::-1]):
        retarget(source, one)
        assert any(
            line.startswith(f"Check {other.name}: if it is the other") for line in warnings()
        )


def test_a_whole_body_under_another_is_no_half():
    lift = np.array([0, 0, 1.5])
    rows = human_rows()
    make({name: (row[0], lift + row[1], lift + row[2]) for name, row in rows.items()}, name="Above")
    retarget(animate(walk(cycles=1)), make(rows))
    assert not warnings()


def test_a_body_on_stilts_does_not_float():
    lift = np.array([0, 0, 0.7])
    rows = {
        name: (parent or "root", lift + head, lift + tail)
        for name, (parent, head, tail) in human_rows().items()
    }
    rig = make({"root": (None, (0, 0, 0), (0, 0.2, 0))} | rows, skin=rows)
    for name in ("toe.L", "toe.R"):
        _, head, tail = rows[name]
        for ends in [(head, tail)] * 4 + [(head, head * (1, 1, 0))]:  # most skin is the shoe's
            add_boxes(rig, {name: ends})
    retarget(animate(walk(cycles=1)), rig)
    assert not warnings()
