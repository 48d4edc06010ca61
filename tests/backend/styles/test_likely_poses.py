"""The poses that a style learns from, beside the rig's own."""

from dataclasses import replace

import numpy as np
import pytest

from sata_blender.backend.network.priors import teachers_of
from sata_blender.backend.styles import likely_poses
from sata_blender.backend.styles.dataset import StyleDataset
from sata_blender.backend.styles.likely_poses import LikelyPoses
from sata_blender.motion.body.rig import Rig
from sata_blender.motion.core import quat
from sata_blender.motion.procedural.random_bodies import random_body
from sata_blender.motion.procedural.skeletons import dog
from tests.support import walk


def widest_turns(poses):
    """[B] from the stance, in degrees, but for the few most extreme."""
    return np.degrees(np.percentile(quat.angle(poses.rotations[:, 1]), 95, axis=0))


@pytest.mark.parametrize("seed", range(8))
def test_any_body_gets_poses_that_move_each_of_its_chains(network, seed, monkeypatch):
    monkeypatch.setattr(likely_poses, "_FRAMES", 60)
    rng = np.random.default_rng(seed)
    body = Rig.of(random_body(rng).clip()).body
    likely = LikelyPoses(body, teachers_of(network), rng)
    poses = [likely.windows(200) for _ in range(3)][-1]
    assert poses.rotations.shape == (200, 2, len(body), 4)
    assert np.isfinite(poses.ends).all()
    on_parents = replace(poses, rotations=body.on_parents(poses.rotations))
    assert all(widest_turns(on_parents)[chain.bones].max() > 3 for chain in body.chains[1:])


def test_they_go_far_beyond_a_walk_and_yet_move_slowly(network):
    dataset = StyleDataset([walk(dog(), cycles=1)], teachers_of(network), np.random.default_rng(0))
    own, likely = dataset.own.windows(dataset.rng, 300, 2), dataset.likely.windows(300)
    head = dataset.body.chain("head")[0]
    assert widest_turns(likely)[head] > 30 > 2 * widest_turns(own)[head]
    steps = quat.angle(quat.relative(likely.rotations[:, 0], likely.rotations[:, 1]))
    assert 0 < np.degrees(np.median(steps)) < 3


def test_a_prior_without_its_body_plan_leaves_it_its_own_poses(network):
    teachers = teachers_of(network)
    teachers = replace(teachers, prior=replace(teachers.prior, poses={}))
    dataset = StyleDataset([walk(dog(), cycles=1)], teachers, np.random.default_rng(0))
    assert dataset.own_batch(32).source.root.shape == (32, 2, 4)
