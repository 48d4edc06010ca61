"""How a source's tail and jaw were modelled does not show on the target."""

from dataclasses import replace

import numpy as np
import pytest

from sata_blender.motion.core import quat
from sata_blender.motion.core.skin import INFLUENCES, SkinSample
from sata_blender.motion.procedural.skeletons import creature, dog
from tests import actions
from tests.support import (
    X,
    Y,
    Z,
    degrees,
    direction,
    from_joints,
    joints_of,
    posed,
    rotation,
    turn,
    with_rest,
)

RAPTOR = creature(np.random.default_rng(11), 1)
HINGE = np.array([0, -0.46, 0.7])


def tail_slopes(clip):
    tail = [name for name in clip.skeleton.names if name.startswith("tail")]
    return 90 - degrees(direction(clip, tail[0], tail[-1]), Z)


@pytest.mark.parametrize("target", [dog(), RAPTOR], ids=["dog", "raptor"])
def test_a_hanging_tail_that_rises_to_the_level_stands_no_other_on_end(move, target):
    horse = with_rest(dog(), {"tail1": turn(X, -65)})
    streams = posed(horse, {"tail1": turn(X, actions.keyed(30, (4, 0), (20, 80)))}, 30)
    assert abs(tail_slopes(streams)[-1]) < 3
    before, *_, after = tail_slopes(move(streams, target))
    assert before + 10 < after < before + 30


def test_a_tail_that_is_really_raised_is_raised(move):
    raises = posed(dog(), {"tail1": turn(X, actions.keyed(30, (4, 0), (20, 80)))}, 30)
    result = move(raises, with_rest(dog(), {"tail1": turn(X, 30)}))
    assert tail_slopes(result)[-1] == pytest.approx(tail_slopes(raises)[-1], abs=3)


def mouthed(gape, parent="head"):
    """A dog with a skin of lines: one along each bone, and two along each lip."""
    chin = quat.rotate(turn(X, gape), -0.17 * Y)
    rig = from_joints(
        "Dog", joints_of(dog()) | {"jaw": (parent, HINGE), "jaw_end": ("jaw", HINGE + chin)}
    )
    lines = [(p, rig.rest[p], rig.rest[j]) for j, p in enumerate(rig.parents) if p >= 0]
    head = rig.names.index("head")
    lines = [line for line in lines if line[0] != head]
    lines += [(head, HINGE + up * Z, HINGE + up * Z - 0.18 * Y) for up in (0.002, 0.05)]
    points = np.vstack([np.linspace(start, end, 12) for _, start, end in lines])
    owners = np.tile(np.repeat([owner for owner, *_ in lines], 12)[:, None], INFLUENCES)
    weights = np.tile(np.eye(INFLUENCES)[0], (len(points), 1))
    return replace(rig, skin=SkinSample(owners, weights, points[:, None] - rig.rest[owners]))


@pytest.mark.parametrize("modelled", [0, 15, 35])
def test_a_mouth_shuts_and_opens_as_the_sources_does_however_either_was_modelled(move, modelled):
    pants = actions.keyed(40, (22, -30), (28, -5), (32, -5), (38, -30))
    result = move(posed(mouthed(30), {"jaw": turn(X, pants)}, 40), mouthed(modelled))
    turns = quat.relative(rotation(result, "head"), rotation(result, "jaw"))
    gapes = modelled + np.degrees(quat.to_vector(turns)[:, 0])
    assert gapes[:20] == pytest.approx(max(modelled - 30, 0), abs=2)
    assert gapes[30] - gapes[0] == pytest.approx(25, abs=2)


@pytest.mark.parametrize(
    "source", [actions.sit(), actions.punch(), posed(dog(), {"head": turn(Z, 40)}, 5)]
)
def test_a_jaw_that_hangs_from_the_neck_moves_as_one_that_hangs_from_the_skull(move, source):
    beside, under = (move(source, mouthed(0, parent)) for parent in ("neck2", "head"))
    for name in ("head", "jaw"):
        assert quat.angle(quat.relative(rotation(beside, name), rotation(under, name))).max() < 0.05
