"""A body that falls on its tail, its wings or its shell: none goes into the floor or the trunk."""

import numpy as np
import pytest

from sata_blender.motion.core import quat
from sata_blender.motion.procedural.skeletons import human
from tests import actions
from tests.blender.likenesses import both, chain, human_rows, make, mesh, tail_of
from tests.blender.scenes import animate, played, retarget, skin_at
from tests.support import X, Z, at, both_sides, degrees, direction, posed, rotation, turn


def add_sheet(rig, bone, corners):
    normal = np.cross(corners[1] - corners[0], corners[2] - corners[0])
    half = 0.008 * normal / np.linalg.norm(normal)
    sheet = mesh([*(corners + half).tolist(), *(corners - half).tolist()])
    sheet.parent, sheet.modifiers.new("Skin", "ARMATURE").object = rig, rig
    sheet.vertex_groups.new(name=bone).add(range(8), 1, "REPLACE")


def fallen(rig):
    retarget(animate(actions.death()), rig)
    lows = [skin_at(each, f)[:, 2].min() for each in rig.children for f in range(20, 61, 2)]
    assert -0.025 < min(lows) < 0.01
    return played(rig)


def bend(clip, *names):
    return np.degrees(quat.angle(quat.relative(*(rotation(clip, name)[-1] for name in names))))


def on_legs(pairs):
    rows = chain(None, "body head", [(0, 0.25, 0.3), (0, -0.25, 0.3), (0, -0.45, 0.28)])
    for number, y in enumerate(np.linspace(-0.2, 0.2, pairs)):
        line = [(0.17, y, 0.22), (0.4, 1.5 * y, 0.32), (0.58, 2 * y, 0)]
        rows |= both(chain("body", f"leg{number}a.L leg{number}b.L", line))
    return rows


def with_widths(rows, **widths):
    flesh = {n: (*rows[n][1:], w) for n in rows for start, w in widths.items() if start in n}
    return make(rows, flesh=flesh)


@pytest.mark.parametrize("bones", [1, 2])
def test_a_dead_beetle_lies_on_its_wing_cases(bones):
    line = np.linspace((0.08, -0.12, 0.47), (0.12, 0.3, 0.45), bones + 1).tolist()
    cases = both(chain("body", " ".join(f"wing{n}.L" for n in range(bones)), line))
    result = fallen(with_widths(on_legs(3) | cases, body=0.2, wing=0.15))
    assert degrees(quat.rotate(rotation(result, "body")[-1], Z), Z) > 150
    assert bend(result, "body", f"wing{bones - 1}.L") < 25


def test_a_shell_of_two_bones_is_firm():
    shell = chain("body", "shell1 shell2", [(0, 0, 0.35), (0, 0, 0.5), (0, 0, 0.65)])
    result = fallen(with_widths(on_legs(2) | shell, body=0.12, shell=0.3))
    assert bend(result, "body", "shell2") < 1


@pytest.mark.parametrize(("bones", "width"), [(1, 0.05), (3, 0.2), (6, 0.03)])
def test_a_tail_sweeps_aside_and_lies_along_the_floor(bones, width):
    line = np.linspace((0, 0.1, 0.95), (0, 0.8, 0.85), bones + 1).tolist()
    rows = human_rows() | chain("hips", " ".join(f"tail{n}" for n in range(bones)), line)
    result = fallen(rig := with_widths(rows, hips=0.15, tail=width))
    chords = tail_of(rig, result, f"tail{bones - 1}") - at(result, "tail0")
    assert degrees(chords[1:], chords[:-1]).max() < 20
    assert degrees(chords[-1], Z) > 70


def test_a_thick_tail_is_not_pushed_up_through_a_fallen_body():
    line = [(0, 0.08, 0.95), (0, 0.35, 0.8), (0, 0.6, 0.72), (0, 0.85, 0.7)]
    rows = human_rows() | chain("hips", "tail1 tail2 tail3", line)
    result = fallen(with_widths(rows, tail1=0.2, tail2=0.12))
    assert degrees(direction(result, "tail1", "tail2")[-1], Z) > 55


def seated(lean, height):
    moves = {"hips": turn(X, -lean)} | both_sides({"thigh": turn(X, lean - 88)})
    return animate(posed(human(), moves, 5, np.tile((height - human().rest[0, 2]) * Z, (5, 1))))


def test_a_raised_tail_that_clears_the_floor_stays_raised():
    line = [(0, 0.1, 0.95), (0, 0.3, 1.0), (0, 0.38, 1.3), (0, 0.35, 1.6)]
    retarget(seated(40, 0.55), rig := make(human_rows() | chain("hips", "tail0 tail1 tail2", line)))
    assert bend(played(rig), "hips", "tail0") < 20


def test_one_who_sits_on_the_floor_is_not_perched_on_a_thick_tail():
    line = [(0, 0.08, 0.92), (0, 0.4, 0.55), (0, 0.8, 0.15)]
    rig = with_widths(human_rows() | chain("hips", "tail0 tail1", line), hips=0.08, tail0=0.2)
    retarget(seated(25, 0.1), rig)
    assert at(played(rig), "hips")[-1, 2] < 0.1


def test_a_second_tail_stays_out_of_the_floor_too():
    line = np.linspace((0.04, 0.1, 0.95), (0.35, 0.7, 0.85), 4).tolist()
    rig = make(human_rows() | both(chain("hips", "tail0.L tail1.L tail2.L", line)))
    retarget(animate(actions.death()), rig)
    assert skin_at(rig.children[0], 60)[:, 2].min() > -0.06


def test_wings_spread_out_under_one_who_falls_on_them():
    line = np.array([(0.06, 0.1, 1.4), (0.45, 0.35, 1.6), (0.95, 0.45, 1.4)])
    rig = make(human_rows() | both(chain("chest", "wing1.L wing2.L", line.tolist())))
    membrane = np.array([*line[:2], (0.45, 0.45, 0.9), (0.06, 0.2, 1.0)])
    for side, x in (("L", 1), ("R", -1)):
        add_sheet(rig, f"wing1.{side}", membrane * [x, 1, 1])
    fallen(rig)
    assert max(skin_at(each, 60)[:, 2].max() for each in rig.children) < 0.35
