"""Between bodies of one plan, matched bones take the source's own rotations."""

import numpy as np

from ...body.body import Body, Limb, Motion
from ...body.matching import counterpart, match
from ...body.stance import bends_backward
from ...core import quat
from ...core.arrays import TINY, Bools, Floats, ramp

_SAME_LIMB = np.radians(30)
_OTHER_HEIGHT = 0.05, 0.02  # of the hips' height: one that shows, and one that does not
_STUB = 0.25, 0.55  # of the target's girdle: a stub's length, and a full bone's


def exact_bones(source: Body, target: Body) -> Bools:
    """[B]. The others are left to the network."""
    exact = np.zeros(len(target), dtype=bool)
    if (source.plan, len(source.legs)) != (target.plan, len(target.legs)):
        return _upper_body(source, target)
    exact[:] = [role.side == "centre" for role in target.roles]
    exact[target.chain("tail")] = bool(source.chain("tail"))
    for limb in target.limbs:
        other = counterpart(source, limb)
        if other and other.bears_weight == limb.bears_weight:
            is_alike = len(other.segments) == len(limb.segments) or not limb.bears_weight
            if limb.bears_weight and bends_backward(source, other) != bends_backward(target, limb):
                is_alike = False
            exact[limb.girdle + limb.bones + limb.feathers] = is_alike or len(limb.segments) == 1
    return exact


def _upper_body(source: Body, target: Body) -> Bools:
    """Arms and head on an upright torso move alike, whatever carries them."""
    exact = np.zeros(len(target), dtype=bool)
    if source.has_upright_chest and target.has_upright_chest:
        trunk = ["neck", "head", "jaw", *["spine"] * (source.upright and target.upright)]
        exact[:] = [role.chain in trunk for role in target.roles]
        for limb in (limb for limb in target.limbs if limb.role.chain == "arm"):
            exact[limb.girdle + limb.bones] = not limb.bears_weight
    return exact


def take_exact_rotations(source: Motion, motion: Motion, exact: Bools) -> Floats:
    """The network's bones keep their rotations on their parents, wherever those now point."""
    body, theirs = motion.body, source.body
    if not exact.any():
        return motion.rotations
    links = match(theirs, body)
    rotations = links.rotations(source.rotations)
    for limb in body.limbs:
        if exact[limb.segments[0]]:
            bones = limb.segments
            gaps = quat.between(body.vectors[bones], theirs.vectors[links.first[bones]])
            # Legs that stand quite differently are built differently, and keep their own angles.
            if not limb.bears_weight or quat.angle(gaps).max() < _SAME_LIMB:
                shares = (links.share[bones] == 0) * _keeps_its_height(body, limb, gaps)
                rotations[:, bones] = quat.mul(rotations[:, bones], quat.scale(gaps, shares))
        if exact[limb.segments[0]] and (other := counterpart(theirs, limb)) and other.girdle:
            share = _girdle_share(_girdle_length(theirs, other), _girdle_length(body, limb))
            carrier = rotations[:, [limb.carrier]]
            rotations[:, limb.girdle] = quat.blend(carrier, rotations[:, limb.girdle], share)
    rotations[:, 0] = rotations[:, 0] if exact[0] else motion.rotations[:, 0]
    for bone in np.flatnonzero(~exact[1:]) + 1:
        parent = body.parents[bone]
        own = quat.relative(motion.rotations[:, parent], motion.rotations[:, bone])
        rotations[:, bone] = quat.mul(rotations[:, parent], own)
    return rotations


def _keeps_its_height(body: Body, limb: Limb, gaps: Floats) -> float:
    """From 0 to 1. A camel that stood at a wolf's angles would crouch."""
    if body.upright or not limb.bears_weight:
        return 1.0
    vectors = body.vectors[limb.segments]
    change = (quat.rotate(gaps, vectors) - vectors)[:, 2].sum() / body.root_height
    return float(ramp(abs(change), *_OTHER_HEIGHT))


def _girdle_length(body: Body, limb: Limb) -> float:
    """As a share of the limb's."""
    return float(body.lengths[limb.girdle].sum() / max(body.lengths[limb.segments].sum(), TINY))


def _girdle_share(theirs: float, ours: float) -> float:
    """A stub that turns far moves its joint little, and so must the long bone that follows it."""
    ratio = min(theirs / max(ours, TINY), 1.0)
    return ratio + (1 - ratio) * float(ramp(ratio, *_STUB))
