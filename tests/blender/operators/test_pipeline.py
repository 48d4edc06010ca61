"""From files to an engine's folder, in the panel."""

from dataclasses import replace

import bpy
import numpy as np
import pytest

from sata_blender.motion.core import quat
from sata_blender.motion.files import bvh
from sata_blender.motion.procedural.skeletons import dog, human
from tests.blender import control_rigs
from tests.blender.scenes import (
    add_skin,
    animate,
    build,
    changes,
    installed,
    played,
    retarget,
    snapshot,
    start_retarget,
)
from tests.support import X, Z, at, limb_error, posed, rooted, rotation, turn, walk
from tools.stage import import_rig, select


def settings():
    return bpy.context.scene.sata


def yaw(clip, name):
    left = quat.rotate(rotation(clip, name), X)
    return np.degrees(np.arctan2(left[:, 1], left[:, 0]))


def save_fbx(path, take):
    bpy.context.scene.name = take
    bpy.context.scene.frame_end = int(max(a.frame_range[1] for a in bpy.data.actions))
    options = {"bake_anim_use_all_actions": False, "bake_anim_use_nla_strips": False}
    bpy.ops.export_scene.fbx(filepath=str(path), add_leaf_bones=False, **options)
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.render.fps = 30


def like_mixamo(path):
    """In centimetres, with a namespace, and a take that has no name of its own."""
    clip = walk(cycles=1)
    names = tuple(f"mixamorig:{name}" for name in clip.skeleton.names)
    skeleton = replace(clip.skeleton, names=names, rest=100 * clip.skeleton.rest)
    add_skin(
        rig := animate(replace(clip, skeleton=skeleton, positions=100 * clip.positions), "Armature")
    )
    rig.scale = (0.01,) * 3
    save_fbx(path, "mixamo.com")


def like_unreal(path):
    """Its root is a plain node, of which the importer makes the armature object."""
    rig = animate(posed(human(), {}, 31), "root")
    for frame in range(1, 32):
        rig.location.y, rig.rotation_euler.z = -(((frame - 1) / 30) ** 2), np.radians(3 * frame - 3)
        (
            rig.keyframe_insert("location", frame=frame),
            rig.keyframe_insert("rotation_euler", frame=frame),
        )
    save_fbx(path, "Unreal Take")


def test_a_folder_gives_results_at_their_own_speed_and_nothing_else(tmp_path):
    like_mixamo(tmp_path / "Strut Walk.fbx")
    like_unreal(tmp_path / "MM_Turn.fbx")
    fast = walk(cycles=1).at(np.arange(129) / 4)
    bvh.write(tmp_path / "mocap.bvh", bvh.from_clip(replace(fast, fps=120.0)))
    (tmp_path / "broken.bvh").write_text("HIERARCHY")
    select(target := build(rooted(human()), "Hero"))
    bpy.ops.sata.choose_files(directory=str(tmp_path))
    before = snapshot()
    assert bpy.ops.sata.retarget() == {"FINISHED"}
    assert sorted(bpy.data.actions.keys()) == [
        f"{n} on Hero" for n in ("MM_Turn", "Strut Walk", "mocap")
    ]
    assert all(p.startswith(("actions/", "objects/Hero.")) for p in changes(before, snapshot()))
    assert {each.title for each in installed("operators.base").status.skipped} == {"broken.bvh"}
    turning = played(target)
    assert np.allclose(yaw(turning, "root"), np.arange(0, 91, 3), atol=0.5)
    assert np.allclose(at(turning, "root")[:, 1], -(np.linspace(0, 1, 31) ** 2), atol=0.01)
    for name in ("Strut Walk", "mocap"):
        bpy.ops.sata.show_result(target="Hero", action=f"{name} on Hero")
        assert tuple(target.animation_data.action.frame_range) == (1, 33)
        assert limb_error(walk(cycles=1), played(target)) < 2
    bpy.ops.sata.correct()
    settings().pairs[0].floor, settings().pairs[0].floor_height = "HEIGHT", 1
    bpy.ops.sata.update_result()
    assert at(played(target), "toe.L")[:, 2].min() > 0.95


@pytest.mark.parametrize("is_control_rig", [False, True], ids=["plain", "control rig"])
def test_a_root_bone_turns_and_the_body_stays_as_it_was(is_control_rig):
    source = animate(posed(rooted(human()), {"root": turn(Z, np.linspace(0, 90, 40))}, 40))
    retarget(
        source, target := control_rigs.switchable() if is_control_rig else build(rooted(human()))
    )
    turning, settings().root_turn = played(target), "NONE"
    retarget(source, target)
    assert (round(yaw(turning, "root")[-1]), round(yaw(played(target), "root")[-1])) == (90, 0)
    for name in ("hand.L", "shin.R", "head"):
        assert np.allclose(at(turning, name), at(played(target), name), atol=1e-3)


@pytest.fixture
def cast(tmp_path):
    settings().source = animate(walk(cycles=3).frames(slice(80)))
    settings().source.animation_data.action.name = "Source|walk:BaseAnimation"
    rigs = build(human(), "Hero"), build(dog(), "Dog")
    for rig in rigs:
        add_skin(rig)
    rigs[0].location.x, rigs[0].sata_profile.engine = 4, "UNREAL"
    select(*rigs)
    settings().export.use, settings().export.folder = True, str(tmp_path / "game")
    return rigs


def test_one_click_exports_each_character_as_its_profile_says(cast, tmp_path):
    settings().loop = settings().mark_feet = True
    assert bpy.ops.sata.retarget() == {"FINISHED"}
    names = sorted(path.name for path in (tmp_path / "game").iterdir())
    assert names == ["Dog.glb", "Hero.fbx", "Hero_walk.fbx"]
    action, meant = cast[0].animation_data.action, played(cast[0])
    assert (action.name, tuple(action.frame_range)) == ("walk on Hero", (1, 33))
    assert sorted(action.pose_markers.keys()) == ["left leg plant", "right leg plant"]
    (tmp_path / "game/Dog.glb").write_text("Mine")
    bpy.ops.sata.export()
    assert "3 there already" in installed("operators.base").status.exported[-1]
    assert (tmp_path / "game/Dog.glb").read_text() == "Mine"
    settings().export.overwrite = True
    before = snapshot()
    bpy.ops.sata.export()
    assert not changes(before, snapshot())
    assert (tmp_path / "game/Dog.glb").read_bytes().startswith(b"glTF")
    back = played(import_rig(tmp_path / "game/Hero_walk.fbx"))
    assert np.allclose(at(back, "hand.L") + (4, 0, 0), at(meant, "hand.L"), atol=1e-4)


@pytest.mark.usefixtures("cast")
def test_an_export_that_is_cancelled_leaves_nothing(tmp_path):
    before, task, shares = snapshot(), start_retarget(), []
    for share, label in task:
        shares.append(share)
        if label == "Exporting Dog":
            break
    task.close()
    assert 0.6 < shares[-1] < 1
    assert not changes(before, snapshot())
    assert not (tmp_path / "game").exists()


def test_the_list_goes_to_the_worst_bone_and_frame():
    source, target = animate(walk(cycles=1)), control_rigs.switchable()
    curve = target.pose.bones["head"].driver_add("rotation_quaternion", 1)
    curve.driver.expression = "0.2 if frame == 20 else 0"
    retarget(source, target)
    (result,) = installed("operators.base").status.results
    assert (result.worst.bone, result.frame_at(result.worst.time)) == ("head", 20)
    select(source)
    bpy.ops.sata.show_result(target=target.name, action=result.action, bone="shin.L", frame=20)
    assert (bpy.context.object, bpy.context.mode, bpy.context.scene.frame_current) == (
        target,
        "POSE",
        20,
    )
    assert "shin_fk.L" in installed("scene.compat").selected_bones(target)


def test_an_export_never_replaces_a_file_that_it_came_from(tmp_path):
    settings, hero = bpy.context.scene.sata, build(human(), "Hero")
    retarget(animate(walk(cycles=1)), hero)
    settings.export.folder, settings.export.overwrite = str(tmp_path), True
    bpy.ops.sata.export()
    before = (tmp_path / "Hero.glb").read_bytes()
    settings.files.add().path, settings.export.use = str(tmp_path / "Hero.glb"), True
    with pytest.raises(RuntimeError, match="one of the inputs"):
        bpy.ops.sata.retarget()
    assert (tmp_path / "Hero.glb").read_bytes() == before


def test_a_folder_is_taken_whole_though_the_browser_names_the_open_file(tmp_path):
    bpy.ops.sata.choose_files(directory=str(tmp_path), files=[{"name": "shot.blend"}])
    assert [each.path for each in bpy.context.scene.sata.files] == [str(tmp_path)]


def test_of_two_results_with_one_name_the_newer_is_exported_under_it(tmp_path):
    settings, hero = bpy.context.scene.sata, build(human(), "Hero")
    retarget(animate(walk(cycles=2)), hero)
    bvh.write(tmp_path / "Walk.bvh", bvh.from_clip(walk(cycles=1)))
    settings.files.add().path, settings.export.folder = str(tmp_path / "Walk.bvh"), str(tmp_path)
    bpy.ops.sata.retarget()
    assert installed("operators.export").results_on(hero)[0] == hero.animation_data.action
    bpy.ops.sata.export()
    assert "2 results called Walk" in installed("operators.base").status.exported[1]
