"""A few lines on what a retarget did. Each is true of the result as it plays."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..body.body import Body, Limb
from ..body.matching import counterpart
from ..body.rig import Rig
from ..core import quat
from ..core.arrays import Floats
from ..core.options import NOTHING
from .checks import Expected, Spot
from .measurement import Chains, Feet, Pins, Playback, no_pins, rotation_errors, seen_from

EXACT, CHOSEN = "Matched exactly", "Driven as you chose"
_BY_NETWORK, _MADE_UP, _ON_PATH = (
    "Matched by the network",
    "Made up by the network",
    "Led along the path",
)
_EXACT_WITHIN = np.radians(1.0)  # in every frame
_FOLLOWS_WITHIN = np.radians(35)  # on average
_MOST_DOUBTS = 4
_PIN_HOLDS = 0.005  # in body sizes
_SLIDES = 0.1  # in leg lengths a step
_POP_WEIGHT = 0.25  # of a degree of error, for a degree by which a frame's turn differs
_POSES = {
    "frames": "does not stand at rest, so its frames were used",
    "turned": "lies down at rest, so it was stood up",
    "evened": "rests in the middle of a movement, so a standing pose was worked out",
}
_KINDS = ("finger", "toe", "face", "helper")


@dataclass(frozen=True, eq=False)
class ReportDraft:
    """A report that still lacks its figures."""

    doubts: list[str]
    opening: list[str]
    closing: list[str]
    kinds: list[str]  # [J] what to call a bone that gets no keys; "" for a tip
    source_slide: float | None
    chains: Chains
    feet: Feet
    expected: Expected
    pins: Pins = field(default_factory=no_pins)

    def failures(self, played: Playback) -> list[Spot]:
        found, chains = self.expected.failures(played, self.feet.treadmill), self.chains
        is_claimed = np.isin(chains.methods, [EXACT]) & chains.axes.any(axis=1)
        if len(columns := np.flatnonzero(is_claimed & played.keyed[chains.joints])):
            errors = chains.errors(played)[:, columns]
            means = errors.mean(axis=0)
            # A stout body's arms are far from the source's on purpose.
            if (unmeant := means - chains.adjusted[columns]).max() > _FOLLOWS_WITHIN:
                name = played.clip.skeleton.names[chains.joints[columns[worst := unmeant.argmax()]]]
                time = played.times[played.frames[errors[:, worst].argmax()]]
                what = f"is {np.degrees(means[worst]):.0f}° from the source's limb, and worst"
                found.append(Spot(name, what, time))
        return found

    def measure(self, played: Playback) -> tuple[list[str], float]:
        """The lines, and the error score."""
        lines, degrees = self._chain_lines(played)
        alone = Counter(
            kind for kind, keyed in zip(self.kinds, played.keyed, strict=True) if kind and not keyed
        )
        if alone:
            lines.append(
                f"Left alone: {', '.join(f'{n} {kind}' for kind, n in alone.items())} bones"
            )
        if (slide := self.feet.slide(played)) is not None:
            before = "" if self.source_slide is None else f" (source {self.source_slide:.1%})"
            belt = ", as if it travelled" * bool(self.feet.treadmill.any())
            lines.append(f"Foot slide: {slide:.1%} of leg length per step{belt}{before}")
            if slide > _SLIDES + (self.source_slide or 0):
                lines.append("Check the feet: they slide further than the source's")
        for label, miss, frame in self.pins.misses(played):
            off = f"{miss:.1%} of the body's size"
            lines.append(
                f"Check the pin of {label}: it is out of reach, by {off} at frame {frame:.0f}"
                if miss > _PIN_HOLDS
                else f"Pinned: {label}, within {off}"
            )
        if len(played.frames) < len(played.times):
            lines.append(f"Measured on {len(played.frames)} of {len(played.times)} frames")
        return self.doubts + self.opening + lines + self.closing, 100 * (slide or 0) + degrees

    def weakest(self, played: Playback) -> Spot:
        """Where to look first in a result that passes: a bone that is off the source's, a foot
        that slides or, where there is neither, the most sudden turn.
        """
        names, times = played.clip.skeleton.names, played.times[played.frames]
        errors = np.degrees(self.chains.errors(played)) * played.keyed[self.chains.joints]
        errors = errors * (np.isin(self.chains.methods, [EXACT]) & ~self.chains.is_directed)
        slips, per_step = self.feet.slips(played)
        ankles = self.feet.bones[np.unique(self.feet.legs, return_index=True)[1]]
        found = []
        for amounts, joints, what in (
            (errors, self.chains.joints, "is {:.0f}° from the source's"),
            (100 * np.nan_to_num(slips) * per_step, ankles, "slides most"),
            (_sudden_turns(played), range(len(names)), "turns most suddenly"),
        ):
            if amounts.size:
                row, column = np.unravel_index(amounts.argmax(), amounts.shape)
                most = float(amounts[row, column])
                found.append(
                    (most, Spot(names[joints[column]], what.format(most), float(times[row])))
                )
        return max(found)[1]

    def _chain_lines(self, played: Playback) -> tuple[list[str], float]:
        """The lines, and the worst chain's mean degrees from an exact match."""
        chains, errors = self.chains, self.chains.errors(played)
        columns: dict[tuple[str, str], list[int]] = {}
        for column in np.flatnonzero(played.keyed[chains.joints]).tolist():
            columns.setdefault((chains.methods[column], chains.names[column]), []).append(column)
        adjusted, worst = "Matched, then adjusted", 0.0
        groups: dict[str, list[str]] = {
            method: [] for method in (EXACT, adjusted, _BY_NETWORK, _MADE_UP, _ON_PATH, CHOSEN)
        }
        for (method, name), own in columns.items():
            if method == EXACT and errors[:, own].max() > _EXACT_WITHIN:
                mean, most = np.degrees([errors[:, own].mean(), errors[:, own].max()])
                groups[adjusted].append(f"{name} by {mean:.1f}° ({most:.0f}° at most)")
                worst = max(worst, np.degrees((errors * ~chains.is_directed)[:, own].mean()))
            else:
                groups[method].append(name)
        return [f"{title}: {', '.join(names)}" for title, names in groups.items() if names], worst


def _sudden_turns(played: Playback) -> Floats:
    """[n, J] the change in each bone's speed, weighed so that only a pop outranks an error."""
    joints, changes = np.flatnonzero(played.keyed), np.zeros(played.clip.positions.shape[:2])
    speeds = quat.speed(played.clip.rotations[:, joints])
    is_even = np.diff(played.frames, 2) == 0
    changes[2:, joints] = np.abs(np.diff(speeds[1:], axis=0)) * is_even[:, None]
    return _POP_WEIGHT * np.degrees(changes)


def chain_claims(
    source: Body,
    target: Rig,
    body: Body,
    exact: list[bool] | None,
    rotations: tuple[Floats, Floats],
    fingers: set[int],
    directed: set[str],
) -> Chains:
    """`exact` says which bones polish matched; None if it did not run. `rotations` [F, J, 4] are
    that match and the finished pose, away from the original's rest pose.
    """
    limb_of = {bone: limb for limb in body.limbs for bone in limb.segments}
    rows: list[tuple[Any, ...]] = []
    for bone, role in enumerate(body.roles):
        limb = limb_of.get(bone)
        if limb or role.side == "centre":
            name, method = _method(source, body, bone, limb, exact)
            axis, end = (
                (target.rest_vectors[bone], target.end_joints[bone]) if limb else (np.zeros(3), -1)
            )
            rows += [(name, method, target.joints[bone], -1, axis, end)] * bool(method)
    for joint in sorted(fingers):
        hand = next(j for j in target.anatomy.tree.path(joint)[::-1] if j in target.bone_of)
        rows.append(("fingers", EXACT, joint, hand, np.zeros(3), -1))
    names, methods = ([row[place] for row in rows] for place in (0, 1))
    joints, anchors, ends = (np.array([row[place] for row in rows], int) for place in (2, 3, 5))
    axes = np.reshape([row[4] for row in rows], (-1, 3))
    matched, meant = (seen_from(each, joints, anchors) for each in rotations)
    moved = rotation_errors(meant, matched, axes).mean(axis=0)
    tops = {target.joints[bone] for c in body.chains if c.label in directed for bone in c.bones}
    is_directed = np.array([not tops.isdisjoint(target.anatomy.tree.path(j)) for j in joints], bool)
    return Chains(names, methods, joints, anchors, axes, ends, matched, moved, is_directed)


def no_chains() -> Chains:
    none = np.zeros(0, int)
    axes, exact = np.zeros((0, 3)), np.zeros((1, 0, 4))
    return Chains([], [], none, none, axes, none, exact, np.zeros(0), none > 0)


def _method(
    source: Body, body: Body, bone: int, limb: Limb | None, exact: list[bool] | None
) -> tuple[str, str]:
    """The name of the bone's chain, and how it was posed. Empty if nothing moves it."""
    chain = body.roles[bone].chain
    name, label = (f"{chain}s", limb.label) if limb else (chain, chain)
    if lead := body.leads.get(label):
        return f"{label} by {lead}", CHOSEN * (lead != NOTHING)
    has_lead = bool(counterpart(source, limb) if limb else source.chain(chain))
    if exact and exact[bone]:
        return name, EXACT * has_lead
    if exact and bone in body.backbone:
        return name, _ON_PATH
    return name, _BY_NETWORK if has_lead else _MADE_UP


def bone_kinds(rig: Rig) -> list[str]:
    def kind(joint: int) -> str:
        if joint in rig.anatomy.tree.tips or not rig.skeleton.children[joint]:
            return ""
        chain = rig.anatomy.roles[joint].chain
        return "body" if joint in rig.bone_of else chain if chain in _KINDS else "other"

    return [kind(joint) for joint in range(len(rig.skeleton))]


def pose_notes(source: Rig, target: Rig) -> list[str]:
    poses = ((rig.skeleton.name, _POSES.get(rig.anatomy.reading.pose)) for rig in (target, source))
    return [f"{name} {pose}" for name, pose in poses if pose]


def doubts(*rigs: Rig) -> list[str]:
    """Of two limbs with the same doubt, the first will do."""
    found = {
        (
            rig.skeleton.name,
            doubt,
        ): f"Check {rig.skeleton.name}, {rig.skeleton.names[joint]}: {doubt}"
        for rig in rigs
        for joint, doubt in reversed(rig.anatomy.doubts.items())
    }
    lines, more = list(found.values())[::-1], len(found) - _MOST_DOUBTS
    return lines[:_MOST_DOUBTS] + [f"And {more} more doubts"] * (more > 0)
