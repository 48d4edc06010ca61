"""Kicks, getting up, and the pieces of a game's jump. The measures use joint positions only."""

import numpy as np
import pytest

from sata_blender.motion.acting.grounding import off_its_chest
from sata_blender.motion.body.rig import Rig
from sata_blender.motion.core import quat
from sata_blender.motion.core.arrays import length
from sata_blender.motion.procedural.skeletons import dog, human
from tests import actions
from tests.support import X, Z, at, both_sides, direction, posed, rotation, turn


def test_four_legs_buck_for_a_kick(move):
    result = move(actions.kick(), dog())
    frame = at(result, "foot.L")[:, 2].argmax()
    assert 15 < frame < 26
    assert direction(result, "thigh.L", "foot.L")[frame, 1] > 0.25
    assert max(at(result, f"paw.{side}")[frame, 2] for side in "LR") < 0.1


def test_a_blow_that_comes_down_leaves_its_chest_off_the_floor():
    rig, dives = Rig.of(dog()), posed(dog(), {"hips": turn(X, np.linspace(0, 45, 10))}, 10)
    held = rig.write(off_its_chest(rig.read(dives), np.zeros(10), np.ones(10)))
    before, after = (at(clip, "upperarm.L")[:, 2] for clip in (dives, held))
    assert before[-1] < 0.4 * before[0] < 0.55 * before[0] < after[-1]
    assert after[:2] == pytest.approx(before[:2], abs=0.002)


def test_it_rolls_onto_its_belly_before_it_gets_up(move):
    result = move(actions.death().frames(slice(None, None, -1)), dog())
    is_upright = quat.rotate(rotation(result, "hips"), Z)[:, 2] > 0.85
    heights = at(result, "hips")[:, 2]
    assert not is_upright[0]
    assert heights[is_upright.argmax()] < 0.65 * heights[-1]


def test_it_rolls_up_no_faster_than_it_fell(move):
    def fastest(clip):
        hips = rotation(move(clip, dog()), "hips")
        return quat.angle(quat.relative(hips[:-1], hips[1:])).max()

    assert fastest(actions.death().frames(slice(None, None, -1))) < 1.2 * fastest(actions.death())


def on_tiptoe(share):
    """As a game keys a body in the air, whose engine lifts it."""
    toes = both_sides({"foot": turn(X, 70 * share.clip(0, 1))})
    return posed(human(), actions.HANGING | toes, len(share), np.outer(0.15 * share, Z))


def test_the_pieces_of_a_jump_meet_in_the_air(move):
    rises = actions.keyed(20, (6, 0), (13, 1))
    bobs = 0.8 + 0.2 * np.cos(np.linspace(0, 2 * np.pi, 31))
    start, loop, land = (move(on_tiptoe(x), dog()).positions for x in (rises, bobs, rises[::-1]))
    assert length(start[-1] - start[0]).mean() > 0.1
    assert length(start[-1] - loop[0]).mean() < 0.04
    assert length(land[0] - loop[-1]).mean() < 0.04
    assert length(np.ptp(loop - loop[:, :1], axis=0)).mean() < 0.02
