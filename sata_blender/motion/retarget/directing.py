"""Keyed corrections and pins. They change a finished result only where they apply."""

from dataclasses import dataclass, replace

import numpy as np

from ...errors import SataError
from ..body.body import Chain, Limb, Motion
from ..body.ik import reach
from ..body.rig import Rig
from ..body.skin_proxy import SkinProxy
from ..core import quat
from ..core.arrays import Bools, Floats, envelope, length, ramp, sample, unit
from ..core.direction import Pin
from ..core.options import Options
from .footsteps import steps_as_they_are
from .measurement import Pins
from .polish.corrections import adjusted, keyed_adjustments
from .solve import Problem, solve
from .solve.rows import WORLD
from .solve.terms.pins import Pinned, anchor_pose

_FADE_SECONDS = 0.06
_STRETCHED, _SOFT = 0.98, 0.1  # of a limb's length: past that, the body leans
_LEAN = 0.3  # in body sizes: the most that it gives beyond a limb's reach
_HELD, _PASSES = 0.001, 3  # the first in body sizes


@dataclass(frozen=True, eq=False)
class Direction:
    """Of a motion that travels as its feet say, on a floor at z = 0."""

    rig: Rig
    options: Options
    timeline: Floats  # [F]
    shift: Floats  # [F, 3] from that motion to the result as it plays, in the body's units

    def apply(
        self, motion: Motion, planted: Bools, exact: Bools, skin: SkinProxy
    ) -> tuple[Motion, Bools, Pins]:
        """Also the feet [F, legs] that stay planted, and what the pins are to hold."""
        options, body = self.options, motion.body
        keyed = keyed_adjustments(options.correction_keys, self.timeline)
        posed, terms, planted = adjusted(motion, keyed), list[Pinned](), planted.copy()
        changes = [(each.strength != 1) | each.angles.any(axis=1) for each in keyed]
        wanted = [self._pinned(pin, posed) for pin in options.pins]
        for chain, pinned in wanted:
            posed, term = _reaching(posed, chain, pinned)
            terms.append(term)
            changes.append(term.share > 0)
            if chain.limb in body.legs:
                planted[:, body.legs.index(chain.limb)] &= term.share == 0
        steps = steps_as_they_are(motion, planted, skin)
        for _ in range(_PASSES):
            problem = Problem(
                posed, exact, steps, skin, None, options.avoid_skin, options.has_floor
            )
            posed = solve(replace(problem, pins=terms))
            if all(
                length(t.point(posed) - t.goals(posed)[0])[t.share > 0].max(initial=0) < _HELD
                for t in terms
            ):
                break
        share = envelope(1.0 * np.any(changes, axis=0), _FADE_SECONDS * motion.fps)[:, None]
        found = replace(motion, rotations=quat.blend(motion.rotations, posed.rotations, share))
        found = found.shifted(share * (posed.root_position - motion.root_position))
        return found, planted, self._to_hold(found, [pinned for _, pinned in wanted])

    def _pinned(self, pin: Pin, motion: Motion) -> tuple[Chain, Pinned]:
        """With the pin's own place in every frame."""
        rig, frames = self.rig, self.timeline
        chain = next((each for each in motion.body.chains if each.label == pin.chain), None)
        if not (chain and (chain.limb or chain.label == "head")):
            raise SataError(
                f"{rig.skeleton.name} has no {pin.chain} to pin: choose a limb or the head."
            )
        bone = (chain.limb.foot or chain.limb.sole)[0] if chain.limb else chain.main[0]
        anchor, row = self._anchor(pin, chain), int(np.abs(frames - pin.first).argmin())
        share = ramp(frames, pin.first - pin.ease - 1, pin.first) * ramp(
            frames, pin.last + pin.ease + 1, pin.last
        )
        rotation, start = anchor_pose(motion, anchor)
        turns = np.tile(quat.relative(rotation[row], motion.rotations[row, bone]), (len(frames), 1))
        pinned = Pinned(bone, bool(chain.limb and not chain.limb.foot), anchor, start, turns, share)
        place = quat.rotate(quat.inverse(rotation[row]), pinned.point(motion)[row] - start[row])
        places = np.tile(place, (len(frames), 1))
        if pin.path and pin.bone:
            joint = rig.joints[anchor]
            to_stance = quat.mul(rig.stance[anchor], rig.rest_correction[joint])
            places[:] = quat.rotate(to_stance, pin.path[0] - rig.original.rest[joint]) / rig.scale
        elif pin.path:
            world = sample(np.array(pin.path), frames - pin.first + pin.ease)
            places = (world - rig.floor_point) / rig.scale - self.shift
        elif not pin.bone:
            places += self.shift[row] - self.shift
        return chain, replace(pinned, places=places)

    def _anchor(self, pin: Pin, chain: Chain) -> int:
        if not pin.bone:
            return WORLD
        names, tree = self.rig.skeleton.names, self.rig.anatomy.tree
        if pin.bone not in names or names.index(pin.bone) not in tree.joints:
            raise SataError(
                f"The pin of {pin.chain} holds to {pin.bone}, which is no part of the body."
            )
        if (anchor := self.rig.driver(names.index(pin.bone))) in chain.bones:
            raise SataError(f"The pin of {pin.chain} holds to {pin.bone}, which is its own.")
        return anchor

    def _to_hold(self, motion: Motion, wanted: list[Pinned]) -> Pins:
        rig, bones = self.rig, np.array([each.bone for each in wanted], int)
        goals = [
            (each.goals(motion)[0] + self.shift) * rig.scale + rig.floor_point for each in wanted
        ]
        return Pins(
            [pin.chain for pin in self.options.pins],
            rig.joints[bones],
            rig.rest_vectors[bones] * np.reshape([each.at_end for each in wanted], (-1, 1)),
            np.reshape(goals, (len(wanted), len(motion), 3)),
            np.reshape([each.share == 1 for each in wanted], (len(wanted), len(motion))),
            self.timeline,
            rig.scale,
        )


def _reaching(motion: Motion, chain: Chain, pinned: Pinned) -> tuple[Motion, Pinned]:
    """The limb does what it can by itself. The term leads on from there, as far as a lean goes.

    It eases joint by joint. Along a line, a straight arm would snap into its bend.
    """
    (places, turns), top = pinned.goals(motion), motion.starts[:, chain.main[0]]
    span = float(motion.body.lengths[chain.main].sum()) * bool(chain.limb)
    goals = top + unit(places - top) * np.minimum(length(places - top), span + _LEAN)[:, None]
    limb, there, first = chain.limb, motion, int(pinned.share.argmax())
    if limb:
        segments = _towards(motion, limb, goals - top, pinned.share)
        if not limb.bears_weight:  # a hand arrives in line with its forearm, and a foot stays flat
            wrist = quat.relative(*motion.rotations[first, [limb.segments[-1], pinned.bone]])
            turns = quat.mul(
                turns, quat.relative(turns[first], quat.mul(segments[first, -1], wrist))
            )
        there = _with_limb(motion, limb, segments, turns)
    turns = _eased(motion.rotations[:, pinned.bone], turns, pinned.share)
    if limb:
        own, new = (each.rotations[:, limb.segments] for each in (motion, there))
        eased = [_eased(own[:, 0], new[:, 0], pinned.share)]
        for joint in range(1, len(limb.segments)):
            ends = (quat.relative(each[:, joint - 1], each[:, joint]) for each in (own, new))
            eased.append(quat.mul(eased[-1], _eased(next(ends), next(ends), pinned.share)))
        motion = _with_limb(motion, limb, np.stack(eased, axis=1), turns)
    goals = pinned.point(motion) + pinned.share[:, None] * (goals - pinned.point(there))
    rotation, start = anchor_pose(motion, pinned.anchor)
    seen = quat.rotate(quat.inverse(rotation), goals - start), quat.relative(rotation, turns)
    return motion, replace(pinned, places=seen[0], rotations=seen[1])


def _towards(motion: Motion, limb: Limb, way: Floats, share: Floats) -> Floats:
    """[F, segments, 4]. It slows as it straightens, and never locks.

    It keeps the pose of the pin's first frame and swings on from frame to frame, so that neither
    its own motion nor a place behind it throws the elbow about.
    """
    first, rows, ways = int(share.argmax()), np.flatnonzero(share > 0).tolist(), unit(way)
    own = motion.ends[first, limb.segments[-1]] - motion.starts[first, limb.segments[0]]
    swings, steps = (
        np.tile(quat.between(own, way[first]), (len(way), 1)),
        quat.between(ways[:-1], ways[1:]),
    )
    for row in (each for each in rows if each > first):
        swings[row] = quat.mul(steps[row - 1], swings[row - 1])
    for row in (each for each in reversed(rows) if each < first):
        swings[row] = quat.relative(steps[row], swings[row + 1])
    span = float(motion.body.lengths[limb.segments].sum())
    easy, room = (_STRETCHED - _SOFT) * span, _SOFT * span
    near = np.minimum(length(way), easy + room * np.tanh((length(way) - easy).clip(min=0) / room))
    return reach(
        motion.body, limb, quat.mul(swings[:, None], motion.rotations[first]), ways * near[:, None]
    )


def _with_limb(motion: Motion, limb: Limb, segments: Floats, end: Floats) -> Motion:
    """With these rotations for its segments, and for its hand or foot."""
    rotations = motion.rotations.copy()
    rotations[:, limb.segments] = segments
    riders = (
        (limb.feathers, limb.segments[-1], segments[:, -1]),
        (limb.foot, limb.sole[:2][-1], end),
    )
    for bones, leader, now in riders:
        change = quat.mul(now, quat.inverse(motion.rotations[:, leader]))
        rotations[:, bones] = quat.mul(change[:, None], rotations[:, bones])
    return replace(motion, rotations=rotations)


def _eased(own: Floats, wanted: Floats, share: Floats) -> Floats:
    """The same way round in all frames, or a hand would flip half way."""
    turns, rows = np.zeros((len(share), 3)), share > 0
    if rows.any():
        turns[rows] = quat.to_path(quat.mul(wanted, quat.inverse(own))[rows])
    return quat.mul(quat.from_vector(turns * share[:, None]), own)
