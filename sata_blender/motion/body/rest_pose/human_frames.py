"""How a human stands, worked out from frames in which it does anything else.

Each bone needs two directions of its own. One runs along it. The other is the body's left, which
shows in what no pose changes: the lines across the hips and shoulders, and the hinges of knees and
elbows. From there it passes on to the neighbours, as it lies in the mean of the frames. Riggers
mostly lay one of a bone's own axes along it, and where they have, that makes it exact.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from ...anatomy.poses import OwnFrames
from ...anatomy.readings import Reading
from ...core import quat
from ...core.arrays import FORWARD, LEFT, UP, Floats, angle_between, cross, length, reject, unit
from ...core.clip import Clip
from ..body import Body, Limb

_CLEARLY_BENT, _FOOT_SLOPE, _NECK_LEAN = np.radians([8, 30, 12])  # the slope is from ankle to ball
_ON_AN_AXIS, _HINGE_ON_AN_AXIS, _NEAR_AN_AXIS, _OFF_THE_TRUNK = np.radians([3, 10, 30, 50])
_BOWED, _TWISTED, _TOED_OUT = np.radians([70, 75, 20])
_ACROSS = 0.6  # the most cosine between a bone and its left
_NARROW = 0.01  # in body sizes


@dataclass(frozen=True, eq=False)
class HumanFrames:
    """Directions of a bone's own are as they lie in `body`, which may be in any pose."""

    body: Body
    rotations: Floats  # [F, B, 4] from that pose into the world
    starts: Floats  # [F, B, 3] in the world, in body sizes
    axes: Floats | None  # [B, 3, 3] each bone's own, as rows

    @classmethod
    def of(cls, reading: Reading, body: Body, joints: list[int], clip: Clip) -> "HumanFrames":
        """`body` is in the reading's own pose, and `joints` are its bones' in the skeleton."""
        facing = quat.yaw(reading.facing)
        rotations = quat.mul(clip.rotations[:, joints], quat.inverse(reading.correction[joints]))
        # Bones that all lie along one axis have the world's axes at rest.
        is_no_body = OwnFrames.of(clip).replace_the_rest_pose
        axes = reading.correction if is_no_body else reading.skeleton.axes
        if axes is not None:
            axes = quat.rotate(quat.relative(facing, axes[joints])[:, None], np.eye(3))
        return cls(
            body, quat.mul(rotations, facing), clip.positions[:, joints] / reading.size, axes
        )

    @property
    def is_upright_human(self) -> bool:
        body = self.body
        has_limbs = len(body.legs) == 2 and bool(body.limbs_of("arm"))
        return has_limbs and body.upright and all(map(self._has_human_knee, body.legs))

    def standing(self, palms: dict[int, Floats]) -> Floats:
        """[B, 4] to an upright pose with hanging arms. `palms` are as `palms_of` gives them."""
        body, found = self.body, self._trunk()
        for limb in body.limbs:
            for bone in limb.girdle:
                found[bone] = self._girdle(bone, found)
            if limb.role.chain in ("arm", "leg") and len(limb.segments) == 2:
                found |= self._limb(limb, found, palms.get(limb.bones[-1]))
        for bone, parent in enumerate(body.parents.tolist()):
            found.setdefault(bone, found[max(parent, 0)])
        return np.array([found[bone] for bone in range(len(body))])

    def bends(self, limb: Limb) -> Floats:
        """[F, 3] a knee's or elbow's axis in the world, times the sine of its bend."""
        ways = quat.rotate(self.rotations[:, limb.segments], unit(self.body.vectors[limb.segments]))
        return cross(ways[:, 0], ways[:, 1])

    def _has_human_knee(self, leg: Limb) -> bool:
        if len(leg.segments) != 2:
            return False
        left = self._across.get(leg.carrier, LEFT)
        return bool(self._seen(leg.carrier, self.bends(leg)) @ left > -np.sin(_CLEARLY_BENT))

    def _seen(self, bone: int, ways: Floats) -> Floats:
        """The mean of directions [F, 3] in the world, as one of the bone's own."""
        return quat.rotate(quat.inverse(self.rotations[:, bone]), ways).mean(axis=0)

    def _passed_on(self, way: Floats, bone: int, to: int) -> Floats:
        return unit(self._seen(to, quat.rotate(self.rotations[:, bone], way)))

    def _nearest_axis(self, bone: int, way: Floats) -> Floats:
        if self.axes is None:
            return np.zeros(3)
        cosines = self.axes[bone] @ way
        return self.axes[bone, np.abs(cosines).argmax()] * np.sign(max(cosines, key=abs))

    def _is_an_axis(self, bone: int, way: Floats, within: float) -> bool:
        return bool(self._nearest_axis(bone, way) @ unit(way) > np.cos(within))

    @cached_property
    def _across(self) -> dict[int, Floats]:
        """The body's left on the bones that carry a pair of limbs."""
        found, by_role = dict[int, Floats](), {limb.role: limb for limb in self.body.limbs}
        for left in (x for x in self.body.limbs if x.sign > 0 and x.role.mirrored() in by_role):
            right = by_role[left.role.mirrored()]
            for a, b in zip(*(x.girdle + x.segments[:1] for x in (left, right)), strict=False):
                across = self._seen(left.carrier, self.starts[:, a] - self.starts[:, b])
                if left.carrier == right.carrier and length(across) > _NARROW:
                    found.setdefault(left.carrier, unit(across))
        return found

    @cached_property
    def _trunk_has_axes(self) -> bool:
        checks = [self._is_an_axis(bone, way, _ON_AN_AXIS) for bone, way in self._across.items()]
        return bool(checks) and all(checks)

    def _trunk(self) -> dict[int, Floats]:
        body, lefts, found = self.body, dict(self._across), dict[int, Floats]()
        first = min(lefts, default=0)
        lefts.setdefault(first, LEFT)
        tops = [arm.segments[0] for arm in body.limbs_of("arm")]
        hips = [leg.segments[0] for leg in body.limbs_of("leg")]
        line = self.starts[:, tops].mean(axis=1) - self.starts[:, hips].mean(axis=1)
        for bone in sorted({0, *body.chain("spine"), *body.chain("neck"), *body.chain("head")[:1]}):
            known = first if bone < first else max(int(body.parents[bone]), 0)
            if bone not in lefts:
                known = known if known in lefts else first
                lefts[bone] = self._passed_on(lefts[known], known, bone)
            if self._trunk_has_axes:
                lefts[bone] = self._nearest_axis(bone, lefts[bone])
            chain, up = body.roles[bone].chain, unit(self._seen(bone, line))
            along, wanted = (
                body.vectors[bone],
                UP + np.tan(_NECK_LEAN) * FORWARD * (chain == "neck"),
            )
            if chain == "head" or not along.any() or angle_between(along, up) > _OFF_THE_TRUNK:
                along, wanted = self._gaze_level(bone, line, up) if chain == "head" else up, UP
            found[bone] = _aimed(reject(along, lefts[bone]), lefts[bone], wanted)
            if self._trunk_has_axes:
                found[bone] = self._squared(bone, found[bone], always=chain == "head")
        return found

    def _gaze_level(self, head: int, line: Floats, up: Floats) -> Floats:
        """The head's own up. One who leans still looks ahead, but one who lies does not."""
        level = unit(self._seen(head, np.clip(unit(line)[:, 2:], 0, 1) ** 2 * UP) + up / 2)
        own = unit(self.body.vectors[head])
        return unit(level + own) if angle_between(own, level) < _BOWED else level

    def _squared(self, bone: int, rotation: Floats, *, always: bool = False) -> Floats:
        """With the bone's axes on the world's. Those that only follow the bone show nothing."""
        up, left = (quat.rotate(quat.inverse(rotation), way) for way in (UP, LEFT))
        follows = self._is_an_axis(bone, self.body.vectors[bone], _ON_AN_AXIS)
        is_near = all(self._is_an_axis(bone, way, _NEAR_AN_AXIS) for way in (up, left))
        if always or (is_near and not follows):
            return _aimed(self._nearest_axis(bone, up), self._nearest_axis(bone, left), UP)
        return rotation

    def _usual(self, bone: int, found: dict[int, Floats]) -> Floats:
        """In its mean pose on its parent."""
        parent = int(self.body.parents[bone])
        own = quat.mean(quat.relative(self.rotations[:, parent], self.rotations[:, bone]))
        return quat.mul(found.get(parent, found[0]), own)

    def _girdle(self, bone: int, found: dict[int, Floats]) -> Floats:
        usual = self._usual(bone, found)
        return self._squared(bone, usual) if self._trunk_has_axes else usual

    def _hinge(self, limb: Limb) -> Floats | None:
        """The left of a limb's upper bone, if its knee or elbow ever bends."""
        bends = self.bends(limb) * (1 if limb.role.chain == "leg" else -1)
        # A slight bend may be built into the joint, so it counts for little.
        mean = self._seen(limb.segments[0], bends * length(bends)[:, None])
        return unit(mean) if length(mean) > np.sin(_CLEARLY_BENT) ** 2 else None

    def _hanging_left(self, upper: int, found: dict[int, Floats]) -> Floats:
        usual = self._usual(upper, found)
        hanging = quat.mul(quat.between(quat.rotate(usual, self.body.vectors[upper]), -UP), usual)
        left = quat.rotate(quat.inverse(hanging), LEFT)
        return self._nearest_axis(upper, left) if self._trunk_has_axes else left

    def _lefts(self, limb: Limb, found: dict[int, Floats]) -> tuple[list[Floats], bool]:
        """For each of its bones, and whether their axes told."""
        vectors, upper, hinge = self.body.vectors, limb.segments[0], self._hinge(limb)
        lefts = [self._hanging_left(upper, found) if hinge is None else hinge]
        has_axes = self._is_an_axis(upper, lefts[0], _HINGE_ON_AN_AXIS)
        # An elbow's hinge may be on no axis, and the hand still have the forearm's.
        has_axes |= self._trunk_has_axes and limb.role.chain == "arm"
        for before, bone in pairwise(limb.bones):
            usual = self._passed_on(lefts[-1], before, bone)
            if has_axes and limb.role.chain == "arm":  # a wrist may be held twisted throughout
                assert self.axes is not None
                same = self.axes[before] @ lefts[-1] @ self.axes[bone]
                is_across = abs(same @ unit(vectors[bone])) < _ACROSS
                usual = same if is_across and angle_between(same, usual) < _TWISTED else usual
            elif has_axes and self._is_an_axis(bone, usual, _TOED_OUT):
                usual = self._nearest_axis(bone, usual)
            lefts.append(usual)
        return lefts, has_axes

    def _limb(self, limb: Limb, found: dict[int, Floats], palm: Floats | None) -> dict[int, Floats]:
        own, (lefts, has_axes) = {}, self._lefts(limb, found)
        for bone, left in zip(limb.bones, lefts, strict=True):
            along = self.body.vectors[bone]
            if bone in limb.foot and limb.role.chain == "leg":
                slope = _FOOT_SLOPE * (bone == limb.foot[0])
                is_exact = has_axes and self._is_an_axis(bone, left, _ON_AN_AXIS)
                own[bone] = _aimed(along, left, np.cos(slope) * FORWARD - np.sin(slope) * UP)
                own[bone] = self._squared(bone, own[bone]) if is_exact else own[bone]
            elif bone in limb.foot and palm is not None:
                knuckles = self._passed_on(palm, limb.bones[-1], bone)
                own[bone] = _aimed(along, cross(knuckles, along), -UP)
            else:
                own[bone] = _aimed(along, left, -UP)
        return own


def _aimed(along: Floats, left: Floats, way: Floats) -> Floats:
    """The rotation that takes `along` to `way`, and `left` as near to the left as that allows."""
    way = unit(way)
    swing = quat.between(along, way)
    roll = quat.twist(quat.between(cross(way, quat.rotate(swing, left)), cross(way, LEFT)), way)
    return quat.mul(quat.about(way, roll), swing)
