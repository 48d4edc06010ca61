"""Jumps in quick succession, and runs and stairs that only look like them."""

import numpy as np
import pytest

from sata_blender.motion.acting.cues import Cues
from sata_blender.motion.acting.events.jumps import jumps
from sata_blender.motion.body.rig import Rig
from sata_blender.motion.core.arrays import length, runs
from sata_blender.motion.core.clip import Clip
from sata_blender.motion.files.corpus import RigFile
from sata_blender.motion.procedural.skeletons import dog
from tests import actions
from tests.support import RUN, SHARED, Z, at, walk


def shortest_hind_leg(clip):
    return length(at(clip, "foot.L") - at(clip, "thigh.L")).min()


@pytest.mark.parametrize("rest", [2, 3])
def test_hops_in_a_row_fold_the_legs_no_further_than_one_does(move, rest):
    once = actions.jump()
    between = np.r_[37 : 37 + rest, 22 - rest : 37]
    hops = move(once.frames(np.r_[:37, between, between, between, 37:60]), dog())
    assert len(runs(hops.positions[..., 2].min(axis=1) > 0.05)) == 4
    assert shortest_hind_leg(hops) > 0.9 * shortest_hind_leg(move(once, dog()))


def found(clip):
    return jumps(Cues.of(Rig.of(clip).read(clip)))


def bouncy_run():
    run = walk(cycles=4, **RUN | {"frames": 24, "duty": 0.17})
    phase = (np.arange(len(run)) % 12 - 4) / 8
    heights = 0.3 * np.sin(np.pi * phase.clip(0, 1))
    return Clip(run.skeleton, run.rotations, run.positions + heights[:, None, None] * Z, 30)


@pytest.mark.parametrize("kept", [slice(None), slice(5, 85)], ids=["loop", "once"])
def test_a_cartoon_run_that_bounces_from_foot_to_foot_is_no_row_of_jumps(kept):
    assert not found(bouncy_run().frames(kept))


def test_a_hurdle_in_such_a_run_is_a_jump():
    (leap,) = found(bouncy_run().at(np.r_[:40, 40:48:0.4, 48:90]))
    assert 45 < leap.moment < 55


@pytest.mark.skipif(not SHARED.is_dir(), reason="needs the corpus")
@pytest.mark.parametrize("name", ["111_27", "114_07", "143_17"])
def test_a_step_on_the_stairs_is_no_jump(name):
    clip = RigFile(SHARED / "corpus" / "cmu" / f"subject_{name[:3]}.npz").clip(name)
    assert not found(clip.frames(slice(300)))


def test_a_take_off_that_ends_on_a_held_pose_is_a_jump():
    assert [e.kind for e in found(actions.jump().frames(np.arange(56).clip(max=29)))] == ["jump"]
