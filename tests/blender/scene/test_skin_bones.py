"""Rigs whose skin shows what their joints do not."""

import numpy as np
import pytest
from mathutils import Matrix, Vector

from sata_blender.motion.core import quat
from sata_blender.motion.procedural.skeletons import human
from tests import actions
from tests.blender.likenesses import (
    add_boxes,
    both,
    chain,
    error_after_a_click,
    human_rows,
    key_turn,
    make,
    upper_body,
    warnings,
)
from tests.blender.scenes import analysis_of, animate, played, retarget, skin_at
from tests.support import X, Y, Z, degrees, posed, rotation, turn, walk


def with_skin_bones(name, shares, has_links=False):
    """No joint of the trunk or of a limb has skin. A bone on it does, at each of those shares."""
    rows, skin = human_rows(), []
    for bone, (_, head, tail) in human_rows().items():
        if bone.startswith(("head", "hand", "foot", "toe")):
            skin.append(bone)
            continue
        for share in shares if "." in bone else [0]:
            start = np.add(head, share * np.subtract(tail, head))
            ends = start, start + 0.4 * np.subtract(tail, head)
            skin.append(own := f"{name}{share * 10:.0f}_{bone}")
            rows |= {f"link_{own}": (bone, *ends)} if has_links else {}
            rows[own] = f"link_{own}" if has_links else bone, *ends
    return make(rows, skin=skin)


@pytest.mark.parametrize(
    ("name", "shares", "has_links"),
    [("skin", [0], False), ("skin", [0.2, 0.6], False), ("twist", [0, 0.5], True)],
)
def test_the_joints_get_the_motion_and_not_the_bones_that_lie_on_them(name, shares, has_links):
    rig = with_skin_bones(name, shares, has_links)
    assert error_after_a_click(animate(walk(cycles=1)), rig) < 2


def test_twist_bones_on_links_play_as_they_were_meant_to():
    rig = with_skin_bones("twist", [0.5], has_links=True)
    retarget(animate(posed(human(), {"forearm.L": turn(X, 80)}, 3)), rig)
    assert not warnings()
    roll = quat.twist(rotation(played(rig), "twist5_forearm.L"), X)
    assert np.degrees(roll) == pytest.approx(40, abs=6)


def test_a_lone_pelvis_under_hips_without_skin_keeps_its_own_keys():
    rows = human_rows() | {"pelvis": ("hips", (0, 0, 0.95), (0, 0, 0.8))}
    source = make(rows, skin=list(rows)[1:], name="Source")
    for frame in (1, 3):
        key_turn(source, "pelvis", frame, Y, 25)
    retarget(source, rig := make(rows, skin=list(rows)[1:]))
    assert np.degrees(quat.twist(rotation(played(rig), "pelvis"), Y)).min() > 20


def test_a_leg_of_one_piece_stands_upright_on_its_toes():
    rows = chain(None, "hips torso head", [(0, 0, z) for z in (0.55, 0.7, 1.3, 1.7)])
    rows |= both(chain("hips", "leg.L", [(0.17, 0, 0.5), (0.17, 0, 0)]))
    rows |= both(chain("torso", "arm.L", [(0.33, 0, 1.15), (0.4, 0, 0.6)]))
    rig = make(rows)
    soles = [
        add_boxes(rig, {f"leg.{side}": ((x, y, 0), (x, y, 0.08), 0.08)})
        for side, x in (("L", 0.17), ("R", -0.17))
        for y in (0.03, -0.1, -0.2, -0.2)
    ]
    retarget(animate(posed(human(), {}, 3)), rig)
    assert degrees(quat.rotate(rotation(played(rig), "leg.L"), Z), Z).max() < 3
    assert abs(min(skin_at(sole, 2)[:, 2].min() for sole in soles)) < 0.01


def test_a_body_that_was_bound_lying_down_stands_on_its_soles():
    down = Matrix.Rotation(-np.pi / 2, 3, "X")
    rig = make(
        {n: (p, down @ Vector(h), down @ Vector(t)) for n, (p, h, t) in human_rows().items()}
    )
    retarget(animate(posed(human(), {}, 3)), rig)
    assert abs(skin_at(rig.children[0], 2)[:, 2].min()) < 0.008


def test_a_bone_above_the_hips_that_has_skin_falls_with_them():
    rows = human_rows(root=True) | {"master": ("root", (0, 0, 0.65), (0, 0, 0.75))}
    rig = make(rows | {"hips": ("master", *rows["hips"][1:])}, controls=["root"])
    retarget(animate(actions.death()), rig)
    ups = [quat.rotate(rotation(played(rig), n)[-1], Z) for n in ("master", "hips", "root")]
    assert degrees(ups[0], ups[1]) < 5
    assert degrees(ups[2], Z) < 1


def test_feet_with_toes_and_without_legs_stay_on_the_floor():
    rows = upper_body() | {"root": (None, (0, 0, 0), (0, 0.3, 0))}
    rows["hips"] = "root", *rows["hips"][1:]
    rows |= both(
        chain(
            "root",
            "foot.L toe.L",
            [(0.15, y, z) for y, z in ((0, 0.07), (-0.2, 0.03), (-0.3, 0.03))],
        )
    )
    shoes = {
        f"toe.{s}": ((x, -0.2, 0.08), (x, -0.35, 0.08), 0.08)
        for s, x in (("L", 0.15), ("R", -0.15))
    }
    retarget(animate(walk(cycles=1)), rig := make(rows, controls=["root"], flesh=shoes))
    assert min(skin_at(rig.children[0], frame)[:, 2].min() for frame in range(1, 30, 3)) > -0.03
    assert [leg.bones[1:] for leg in analysis_of(rig).rig.body.legs] == [[], []]


def test_a_stray_weight_does_not_tip_a_root_over():
    rows = human_rows(root=True) | {"root": (None, (0, 0, 0.95), (0, 0.25, 0.95))}
    rig = make(rows, skin=list(rows)[1:])
    rig.children[0].vertex_groups["hips"].remove([0])
    rig.children[0].vertex_groups.new(name="root").add([0], 1, "REPLACE")
    retarget(animate(actions.death()), rig)
    assert degrees(quat.rotate(rotation(played(rig), "root"), Z), Z).max() < 1


def test_a_pelvis_an_abdomen_and_a_ribcage_keep_their_own_keys():
    rows, carriers = human_rows(), {"pelvis": "hips", "abdomen": "spine", "ribcage": "chest"}
    for name, carrier in carriers.items():
        rows[name] = carrier, rows[carrier][1], Vector(rows[carrier][1]) + Vector((0, -0.1, 0.05))
    skin = [name for name in rows if name not in carriers.values()]
    source, rig = make(rows, skin, name="Source"), make(rows, skin)
    for frame in (1, 10):
        key_turn(source, "pelvis", frame, Y, 25)
        key_turn(source, "upperarm.L", frame, Y, frame)
    retarget(source, rig)
    turns = quat.relative(*(rotation(played(rig), name) for name in ("hips", "pelvis")))
    assert np.degrees(quat.angle(turns)) == pytest.approx(25, abs=1)
