"""Rigs whose constraints or poses would hold a bone off the result."""

import bpy
import numpy as np
import pytest

from sata_blender.motion.core import quat
from sata_blender.motion.core.arrays import length
from sata_blender.motion.procedural.skeletons import human
from tests.actions import keyed
from tests.blender.control_rigs import add_ik, constrain
from tests.blender.likenesses import (
    LEGS,
    both,
    chain,
    error_after_a_click,
    human_rows,
    make,
    warnings,
)
from tests.blender.scenes import (
    animate,
    curves_of,
    installed,
    keyed_bones,
    link,
    played,
    report,
    retarget,
)
from tests.support import X, Y, Z, at, both_sides, degrees, posed, turn, walk
from tools.stage import import_rig, select


@pytest.fixture
def source():
    return animate(walk(cycles=2, arm_swing=0.6))


def tilting():
    return animate(posed(human(), {"head": turn(Y, keyed(20, (0, 0), (19, 35)))}, 20))


def worst_turn(rig, one, other, theirs=None):
    """In degrees, between two bones' rotations from their rest."""
    clips = played(rig), played(theirs or rig)
    turns = (
        c.rotations[:, c.skeleton.names.index(n)] for c, n in zip(clips, (one, other), strict=True)
    )
    return np.degrees(quat.angle(quat.relative(*turns))).max()


def keyed_off(rig):
    return {curve.group.name for curve in curves_of(rig) if ".constraints[" in curve.data_path}


def looking_rig():
    rig = make(
        human_rows(root=True) | {"look": ("root", (0, -1, 1.58), (0, -1, 1.7))}, None, ["look"]
    )
    constrain(rig, "head", "TRACK_TO", "look", track_axis="TRACK_Z", up_axis="UP_Y")
    return rig


@pytest.mark.parametrize("foot_hangs_from_it", [False, True])
def test_an_ik_target_that_rests_beside_its_ankle_keeps_its_ik(source, foot_hangs_from_it):
    rows = human_rows(root=True)
    handles = {"goal.L": ("root", (0.08, 0.07, 0.12), (0.08, 0.2, 0.12))}
    handles = both(handles | {"pole.L": ("root", (0.1, -1, 0.5), (0.1, -1.1, 0.5))})
    rows |= both({"foot.L": ("goal.L", *rows["foot.L"][1:])}) if foot_hangs_from_it else {}
    rig = make(rows | handles, controls=["root", *handles])
    for side in "LR":
        add_ik(rig, f"shin.{side}", f"goal.{side}", f"pole.{side}")
    assert error_after_a_click(source, rig) < 2
    assert not keyed_off(rig)


@pytest.mark.every_version
def test_track_to_is_keyed_off_only_where_the_head_has_to_tilt(source):
    rig, tilt = looking_rig(), tilting()
    for _ in range(2):  # the second click finds it off
        retarget(tilt, rig)
        assert worst_turn(rig, "head", "head", tilt) < 2
        assert (keyed_off(rig), warnings()) == ({"head"}, [])
        assert report()[-1].endswith("no control can give this motion: Track To on head")
    retarget(source, rig)
    assert worst_turn(rig, "head", "head", source) < 5
    assert not keyed_off(rig)
    assert rig.pose.bones["head"].constraints[0].enabled


def as_strips(rig, actions):
    rig.animation_data.action, track = None, rig.animation_data.nla_tracks.new()
    for place, action in enumerate(actions):
        track.strips.new(action.name, 1 + 30 * place, action)


@pytest.mark.parametrize("way", ["NLA", "export"])
def test_a_constraint_that_one_result_keys_off_still_works_in_the_next(way, tmp_path):
    rig, actions = looking_rig(), []
    turning = animate(posed(human(), {"head": turn(Z, keyed(20, (0, 0), (19, 60)))}, 20))
    for title, clip in (("Tilt", tilting()), ("Turn", turning)):
        clip.animation_data.action.name = title
        retarget(clip, rig)
        actions.append(rig.animation_data.action)
        assert bool(keyed_off(rig)) == (title == "Tilt")
    if way == "NLA":
        as_strips(rig, actions)
    else:
        bpy.context.scene.sata.export.folder = str(tmp_path)
        bpy.ops.sata.export()
        bpy.ops.wm.read_homefile(use_empty=True)
        rig = import_rig(next(tmp_path.rglob("*.glb")), "Turn")
    clip = played(rig, range(31, 51) if way == "NLA" else None)
    turns = quat.angle(clip.rotations[:, clip.skeleton.names.index("head")])
    assert np.degrees(np.ptp(turns)) == pytest.approx(60, abs=2)


def test_a_head_that_tracks_an_object_follows_the_source(source):
    rig = make(human_rows())
    rig.pose.bones["head"].constraints.new("DAMPED_TRACK").target = link("Empty")
    retarget(source, rig)
    assert worst_turn(rig, "head", "head", source) < 2
    assert "Keyed off, since it follows another object: Damped Track on head" in report()


def test_a_bone_that_is_far_off_is_not_hidden_by_one_above_it(source):
    rig = make(human_rows())
    for name, angle in (("spine", 0.2), ("head", 1.2)):
        driver = rig.pose.bones[name].driver_add("rotation_quaternion", 1).driver
        driver.expression = str(np.tan(angle / 2))
    retarget(source, rig)
    assert warnings()[0].startswith("Check head: a driver holds it")


def with_eyes():
    eyes = {"eye.L": ("head", (0.03, -0.07, 1.68), (0.03, -0.1, 1.68))}
    aims = {"look": (None, (0, -0.5, 1.68), (0, -0.5, 1.75))}
    aims |= both({"look.L": ("look", (0.03, -0.5, 1.68), (0.03, -0.5, 1.7))})
    rig = make(human_rows(root=True) | both(eyes) | aims, controls=["root", *aims])
    for side in "LR":
        constrain(rig, f"eye.{side}", "DAMPED_TRACK", f"look.{side}")
    return rig


@pytest.mark.parametrize("way", ["NLA", "selected bones"])
def test_an_animators_glance_is_kept_while_the_head_is_keyed(way):
    rig, tilt = with_eyes(), tilting()
    for frame, aside in ((1, 0), (20, 0.3)):
        rig.pose.bones["look"].location.x = aside
        rig.pose.bones["look"].keyframe_insert("location", frame=frame)
    if way == "NLA":
        as_strips(rig, [rig.animation_data.action])
    else:
        bpy.context.scene.sata.selected_only = True
        for bone in rig.data.bones:
            bone.select = bone.name == "head"
    retarget(tilt, rig)
    assert worst_turn(rig, "head", "head", tilt) < 2
    assert np.ptp(at(played(rig), "look")[:, 0]) == pytest.approx(0.3, abs=1e-3)


def test_eyes_look_ahead_as_the_body_walks_past_their_target(source):
    retarget(source, rig := with_eyes())
    assert length(np.ptp(at(played(rig), "head"), axis=0)) > 1
    assert worst_turn(rig, "eye.L", "head") < 2


def test_a_pouch_that_inherits_no_rotation_hangs_plumb_and_turns_with_the_body():
    rig = make(human_rows() | {"pouch": ("hips", (0.15, -0.1, 0.95), (0.16, -0.11, 0.8))})
    rig.data.bones["pouch"].use_inherit_rotation = False
    bow = quat.mul(turn(Z, keyed(20, (0, 0), (19, 90))), turn(X, 30))
    retarget(animate(posed(human(), {"hips": bow, **both_sides({"thigh": turn(X, -30)})}, 20)), rig)
    clip = played(rig)
    last = clip.rotations[-1, clip.skeleton.names.index("pouch")]
    assert np.degrees(quat.angle(quat.relative(last, turn(Z, 90)))) < 2


def test_a_left_over_pose_is_cleared_only_where_it_would_turn_a_keyed_bone(source):
    rows = human_rows() | {"hat": ("head", (0, 0, 1.78), (0, 0.05, 1.9))}
    for name, y in (("index", -0.03), ("middle", 0), ("ring", 0.03)):
        line = [(x, y, 1.44) for x in (0.74, 0.82, 0.86, 0.89, 0.92)]
        rows |= both(chain("hand.L", f"palm_{name}.L {name}1.L {name}2.L {name}3.L", line))
    rig = make(rows)
    for name in ("palm_ring.L", "hat"):
        rig.pose.bones[name].rotation_quaternion = quat.about(X, 0.8)
    retarget(source, rig)
    assert worst_turn(rig, "palm_ring.L", "hand.L") < 1
    assert not warnings()
    assert "hat" not in keyed_bones(rig)


@pytest.mark.parametrize("prefix", ["", "DEF-"])
def test_knees_point_the_right_way_where_the_rig_holds_back_a_thighs_twist(prefix):
    rows, leg = human_rows(root=True), ("thigh", "shin")
    handles = {
        "goal.L": ("root", *rows["foot.L"][1:]),
        "pole.L": ("root", (0.1, -1, 0.5), (0.1, -1.1, 0.5)),
    }
    handles |= chain("hips", "MCH-thigh.L MCH-shin.L", [rows[f"{n}.L"][1] for n in (*leg, "foot")])
    rows |= both({"shin.L": ("MCH-shin.L", *rows["shin.L"][1:])})
    rig = make(rows | both(handles), controls=["root", *both(handles)])
    for side in "LR":
        add_ik(rig, f"MCH-shin.{side}", f"goal.{side}", f"pole.{side}")
        constrain(rig, f"thigh.{side}", "DAMPED_TRACK", f"MCH-shin.{side}")
        constrain(rig, f"foot.{side}", "COPY_ROTATION", f"goal.{side}")
    for name in (f"{part}.{side}" for part in leg for side in "LR"):
        rig.data.bones[name].name = prefix + name
    bpy.context.view_layer.update()
    out = quat.mul(turn(Z, keyed(20, (0, 0), (19, 50))), turn(X, -30))
    plie = posed(human(), both_sides({"thigh": out, "shin": turn(X, 60), "foot": turn(X, -30)}), 20)
    ours = [[prefix * name.startswith(leg) + name for name in limb] for limb in LEGS]
    assert error_after_a_click(animate(plie), rig, LEGS, ours) < 3


def test_a_pouch_that_inherits_no_rotation_does_not_spin_in_a_cartwheel():
    rig = make(human_rows() | {"pouch": ("hips", (0.15, -0.1, 0.95), (0.16, -0.11, 0.8))})
    rig.data.bones["pouch"].use_inherit_rotation = False
    retarget(animate(posed(human(), {"hips": turn(Y, np.linspace(0, 360, 41))}, 41)), rig)
    clip = played(rig)
    assert np.degrees(quat.angle(clip.rotations[:, clip.skeleton.names.index("pouch")])).max() < 10


def test_the_preview_mutes_what_the_result_does_and_leaves_it_on_again():
    rig, tilt = looking_rig(), tilting()
    bpy.context.scene.sata.source = tilt
    select(rig)
    bpy.ops.sata.preview()
    bpy.ops.sata.preview_wait()
    bpy.context.scene.frame_set(20)
    assert degrees(np.array(rig.pose.bones["head"].y_axis), Z) == pytest.approx(35, abs=3)
    installed("operators.preview_handlers").stop_preview()
    assert rig.pose.bones["head"].constraints[0].enabled
