"""Other bodies that can do the same motion, and other motions that the same body can do."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.random import Generator

from ....motion.body.body import Body, Limb
from ....motion.body.poses import Poses
from ....motion.core import quat
from ....motion.core.arrays import Floats, distance, length
from ....motion.core.roles import Role, segment_parts, trunk_parts


def reproportion(body: Body, rng: Generator, spread: float = 0.5) -> Body:
    """Scale each pair of limbs and each part of the trunk by up to `spread` either way."""
    drawn: dict[object, float] = {}

    def draw(key: object, amount: float) -> float:
        return drawn.setdefault(key, rng.uniform(1 - amount, 1 + amount))

    factors = np.array(
        [
            draw("legs" if bears_weight else role.chain, spread) * draw(role[:2], 0.3 * spread)
            for role, bears_weight in zip(body.roles, body.bears_weight, strict=True)
        ]
    )
    scaled = _scaled(body, factors)
    if len(body.legs) > 2:  # all feet must still reach one floor
        rises = [
            scaled.ends[limb.sole, 2].min() - body.ends[limb.sole, 2].min() for limb in body.legs
        ]
        for limb, rise in zip(body.legs, rises, strict=True):
            drop = -scaled.vectors[limb.segments, 2].sum()
            factors[limb.segments] *= np.clip(1 + (rise - np.mean(rises)) / max(drop, 0.02), 0.5, 2)
        scaled = _scaled(body, factors)
    width = np.array([draw("width", 0.4 * spread), 1, 1])
    return replace(scaled, starts=scaled.starts * width, ends=scaled.ends * width).normalised()[0]


def _scaled(body: Body, factors: Floats) -> Body:
    starts = body.ancestry @ (body.offsets * factors[np.maximum(body.parents, 0), None])
    return replace(body, starts=starts, ends=starts + body.vectors * factors[:, None])


def reshape(body: Body, rng: Generator) -> Body:
    """Another rigger's idea of the stance: a spine, collar or foot at a slightly other angle."""
    drawn: dict[object, Floats] = {}
    rotations = quat.identity(len(body))
    for bone, role in enumerate(body.roles):
        if role.side == "centre" or role.part in ("girdle", "end", "toe") or not body.upright:
            rotation = drawn.setdefault(
                role._replace(side=""), quat.from_vector(rng.normal(0, 0.13, 3))
            )
            rotation = (
                rotation if role.part == "girdle" else quat.about(np.eye(3)[0], 2 * rotation[1])
            )
            rotations[bone] = quat.mirror(rotation) if role.side == "right" else rotation
    if len(body.legs) > 2:
        rotations[body.chain("spine")] = quat.IDENTITY
    starts, ends = body.place(rotations, body.root_position)
    return replace(body, starts=starts, ends=ends).normalised()[0]


@dataclass(eq=False)
class _Bone:
    parent: "_Bone | None"
    start: Floats
    end: Floats
    role: Role
    bears_weight: bool


class _Draft:
    """A body whose bones can be added and removed."""

    def __init__(self, body: Body) -> None:
        self.bones: list[_Bone] = []
        for bone, parent in enumerate(body.parents.tolist()):
            above = self.bones[parent] if parent >= 0 else None
            self.bones.append(
                _Bone(
                    above,
                    body.starts[bone],
                    body.ends[bone],
                    body.roles[bone],
                    body.bears_weight[bone],
                )
            )
        self.original = list(self.bones)

    def pick(self, bones: list[int]) -> list[_Bone]:
        return [self.original[bone] for bone in bones]

    def remove(self, bones: list[_Bone]) -> None:
        for bone in bones:
            if bone in self.bones and bone.parent:
                self.bones.remove(bone)
                for child in self.bones:
                    child.parent = bone.parent if child.parent is bone else child.parent

    def insert_above(self, child: _Bone, start: Floats, role: Role) -> None:
        bone = _Bone(child.parent, start, child.start, role, child.bears_weight)
        self.bones.insert(self.bones.index(child), bone)
        child.parent = bone

    def recut(self, chain: list[_Bone], parts: list[str], rng: Generator) -> None:
        """Replace a run of bones by one for each of `parts`, along the same line."""
        if not chain or any(b.parent is not a for a, b in pairwise(chain)):
            return
        line = np.array([bone.start for bone in chain] + [chain[-1].end])
        along = np.cumsum([0, *(distance(a, b) + 1e-6 for a, b in pairwise(line))])
        cuts = np.cumsum([0, *rng.uniform(0.6, 1.4, len(parts))])
        points = np.stack(
            [np.interp(cuts / cuts[-1] * along[-1], along, c) for c in line.T], axis=1
        )
        new: list[_Bone] = []
        for index, part in enumerate(parts):
            parent, role = new[-1] if new else chain[0].parent, chain[0].role._replace(part=part)
            new.append(_Bone(parent, points[index], points[index + 1], role, chain[0].bears_weight))
        for bone in self.bones:
            if bone.parent in chain and bone not in chain:
                place = (chain.index(bone.parent) + 1) * len(new) / len(chain)
                bone.parent = new[max(round(place) - 1, 0)]
        first = self.bones.index(chain[0])
        self.bones = self.bones[:first] + new + [b for b in self.bones[first:] if b not in chain]

    def finish(self) -> Body:
        index = {bone: place for place, bone in enumerate(self.bones)}
        return Body(
            np.array([index[bone.parent] if bone.parent else -1 for bone in self.bones]),
            np.array([bone.start for bone in self.bones]),
            np.array([bone.end for bone in self.bones]),
            tuple(bone.role for bone in self.bones),
            np.array([bone.bears_weight for bone in self.bones]),
        ).normalised()[0]


def restructure(body: Body, rng: Generator) -> Body:
    """One to five spine bones, another neck and tail, and collar, hip and toe bones or none."""
    draft = _Draft(body)
    spine = [bone for bone in body.chain("spine") if body.roles[bone].part != "pelvis"]
    draft.recut(draft.pick(spine), trunk_parts("spine", int(rng.integers(2, 7)))[1:], rng)
    neck, tail = draft.pick(body.chain("neck")), draft.pick(body.chain("tail"))
    if rng.random() < 0.1:
        draft.remove(neck)
    elif rng.random() < 0.5:
        draft.recut(neck, trunk_parts("neck", int(rng.integers(1, 4))), rng)
    if rng.random() < 0.6:
        count = max(1, round(len(tail) * rng.uniform(0.5, 1.6) + rng.normal()))
        draft.recut(tail, trunk_parts("tail", min(count, 24)), rng)
    chances = {chain: rng.random(4) for chain in ("arm", "leg", "wing", "fin", "tentacle")}
    for limb in body.limbs:
        _restructure_limb(draft, body, limb, chances[limb.role.chain], rng)
    return draft.finish()


def _restructure_limb(
    draft: _Draft, body: Body, limb: Limb, chances: Floats, rng: Generator
) -> None:
    first = draft.original[limb.segments[0]]
    if chances[0] < 0.4 and limb.girdle:
        draft.remove(draft.pick(limb.girdle))
    elif chances[0] < 0.4:
        draft.insert_above(first, first.start * [0.2, 1, 1], first.role._replace(part="girdle"))
    foot = draft.pick(limb.foot)
    if chances[1] < 0.4 and len(foot) > 1:
        foot[0].end = foot[-1].end
        draft.remove(foot[1:])
    elif chances[1] < 0.4 and limb.bears_weight:
        draft.recut(foot, ["end", "toe"], rng)
    elif chances[1] > 0.93 and not limb.bears_weight:
        draft.remove(foot)
    if chances[2] < 0.25 and not body.upright and not limb.feathers:
        count = max(2, len(limb.segments) + (1 if chances[3] < 0.5 else -1))
        draft.recut(draft.pick(limb.segments), segment_parts(count), np.random.default_rng(count))


def swap_limbs(body: Body, rng: Generator) -> Body:
    """Exchange the sentences of two limbs; copying rotations then exchanges their motion."""
    if len(body.limbs) < 2:
        return body
    one, other = (body.limbs[i] for i in rng.choice(len(body.limbs), 2, replace=False))
    if other.role.chain != one.role.chain and rng.random() < 0.5:
        other = next((o for o in body.limbs if o.role == one.role.mirrored()), other)
    roles = list(body.roles)
    for limb, like in ((one, other), (other, one)):
        for bone in limb.girdle[-1:] + limb.bones + limb.feathers:
            if roles[bone].part != "feather" or like.role.chain == "wing":
                roles[bone] = like.role._replace(part=roles[bone].part)
    return replace(body, roles=tuple(roles))


def tail_as_limb(body: Body, rng: Generator) -> Body:
    """Describe the tail, which is added if there is none, as one of the body's limbs."""
    if not body.limbs:
        return body
    draft, like = _Draft(body), body.limbs[rng.integers(len(body.limbs))].role
    tail = draft.pick(body.chain("tail"))
    if not tail:
        start = body.starts[body.pelvis]
        end = start + rng.uniform([0, 0.2, -0.3], [0, 0.5, 0.1])
        tail = [_Bone(draft.original[body.pelvis], start, end, like, bears_weight=False)]
        draft.bones += tail
    for bone in tail:
        bone.role = like
    parts = segment_parts(int(rng.integers(2, 7))) + ["end"] * int(rng.integers(2))
    draft.recut(tail, parts, rng)
    return draft.finish() if all(bone not in draft.bones for bone in tail) else body


def add_arms(body: Body, rng: Generator) -> Body:
    """More pairs of arms below a body's own, or a centaur's pair above four legs."""
    arms = body.limbs_of("arm")
    if len(arms) != 2 or arms[0].role.number:
        return body
    draft, is_centaur = _Draft(body), arms[0].bears_weight
    if is_centaur:
        for leg in (bone for bone in draft.bones if bone.role.chain in ("arm", "leg")):
            leg.role = leg.role._replace(chain="leg", number=1 + (leg.role.chain == "leg"))
    spine, size = body.chain("spine"), rng.uniform(0.6, 1.1)
    for pair in range(1, 2 if is_centaur else int(rng.integers(2, 4))):
        trunk = body.shoulders - body.root_position
        shift = rng.uniform([0, -0.1, 0.1], [0, 0, 0.3]) if is_centaur else -0.28 * pair * trunk
        carrier = spine[int(length(body.starts[spine] - body.shoulders - shift).argmin())]
        for arm in arms:
            parent, origin = draft.original[carrier], body.starts[arm.segments[0]]
            for bone in arm.girdle + arm.bones:
                start, end = (
                    origin + shift + size * (points[bone] - origin)
                    for points in (body.starts, body.ends)
                )
                role = body.roles[bone]._replace(number=0 if is_centaur else pair + 1)
                draft.original[bone].role = draft.original[bone].role._replace(number=1)
                parent = _Bone(parent, start, end, role, bears_weight=False)
                draft.bones.append(parent)
    return draft.finish()


def perturb(poses: Poses, rng: Generator, amount: float) -> Poses:
    """Exaggerate or calm each chain, and bend it slowly at random. Poses are [W, T, ...]."""
    body, (windows, frames) = poses.body, poses.root.shape[:2]
    chains = sorted({(role.chain, role.side) for role in body.roles})
    which = [chains.index((role.chain, role.side)) for role in body.roles]
    gains = 1 + rng.normal(0, 0.6 * amount, (windows, 1, len(chains)))[..., which]
    is_trunk = np.array([role.chain == "spine" for role in body.roles])
    gains[..., is_trunk] = 1
    shape = (windows, 1, len(body), 3)
    time = np.arange(frames)[:, None, None] * rng.uniform(0, 0.3, (windows, 1, 1, 1))
    bends = rng.normal(0, 0.5 * amount, shape) * np.sin(time + rng.uniform(0, 2 * np.pi, shape))
    bends *= np.where(
        is_trunk[:, None], 0.35, np.where(body.bears_weight[:, None], [1, 0.4, 0.4], 0.8)
    )
    bends *= np.minimum(1, 2 / np.sqrt(np.bincount(which)[which]))[:, None]
    pelvis = poses.rotations[..., [body.pelvis], :]
    own = quat.relative(pelvis, poses.rotations)
    # Scaling a rotation of nearly half a circle would jump where it changes sign.
    own = quat.scale(own, np.where(quat.angle(own).max(axis=1, keepdims=True) < 2.4, gains, 1))
    rotations = quat.mul(pelvis, quat.mul(quat.from_vector(body.ancestry @ bends), own))
    return replace(poses, rotations=rotations)


def tumble(poses: Poses, rng: Generator, share: float, levels: float = 0) -> Poses:
    """Tip this share of the windows over or, with the odds `levels`, set their trunks level."""
    chosen = rng.random((len(poses.root), 1)) < share
    tilts = quat.from_vector(rng.normal(0, (0.5, 0.9, 0.15), (len(chosen), 1, 3)))
    height = poses.root[..., 3] + rng.normal(-0.1, 0.35, chosen.shape)
    if levels and rng.random() < levels:
        tilts, height = quat.inverse(poses.rotations[..., poses.body.pelvis, :]), 0 * height + 1
    tilts, root = np.where(chosen[..., None], tilts, quat.IDENTITY), poses.root.copy()
    root[..., 3] = np.where(chosen, height, root[..., 3])
    rotations = quat.mul(tilts[..., None, :], poses.rotations)
    return Poses(poses.body, rotations, root, poses.contacts * ~chosen[..., None])
