"""Ways to read a rig: which bones are flesh, which pose is the body's, and how it is turned.

Each is scored as a whole, by the labeller, the names, the rig's own frames and the user's word.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from ...errors import SataError
from ..core import quat
from ..core.arrays import UP, Floats, unit
from ..core.body_choice import BodyChoice
from ..core.choice_axes import numbers, transformed
from ..core.clip import Clip, Skeleton
from . import judges
from .annotation_hints import hints_of, kinds_said
from .assembly import assemble, body_root
from .features import Features
from .flesh import Flesh
from .labeller import Opinions, opinions
from .labels import heeding_names, labelled
from .limbs import limb_starts
from .names import deforming_by_name
from .orientation import Expectation, Orientation, orientations, square_to_limbs
from .poses import OwnFrames, posed_points
from .symmetry import mirror_partners
from .tokens import Tokens
from .tree import Tree

Pose = Literal["rest", "turned", "frames", "reference", "evened"]
# In natural logarithms of odds.
_WITHOUT_SKIN, _SPARE_BONES, _FROM_FRAMES = 1.0, 4.0, 6.0
_ALL_LIMBS = 4
_UPRIGHT = 0.999  # as a cosine
_ON_FLOOR = -0.02, 0.1  # the height of the lowest joint, in body sizes


@dataclass(frozen=True, eq=False)
class Reading:
    skeleton: Skeleton  # resting in the body's pose, with Z up
    correction: Floats  # [J, 4] from the original's rest pose to that one
    pose: Pose
    tree: Tree  # labelled, at unit size and facing -Y
    size: float  # the world's units in one of the tree's
    facing: float  # the yaw from -Y to the body's forward direction
    rows: dict[int, int]  # each joint's place in `chances`
    chances: Floats  # [N, KINDS] the labellers' mean
    choice: BodyChoice  # what a user would say to get this reading
    score: float
    is_plain: bool  # so clear that no other flesh or pose needs trying
    is_flat: bool  # the rig has no hierarchy


def readings(sample: Clip, *, every: bool = False) -> list[Reading]:
    """The best first. Unless `every`, it stops at the first that is plain."""
    if sample.skeleton.skinned is None and (named := deforming_by_name(sample.skeleton.names)):
        skinned = np.array(named) & [bool(below) for below in sample.skeleton.children]
        sample = replace(sample, skeleton=replace(sample.skeleton, skinned=skinned))
    frames, found = OwnFrames.of(sample), list[Reading]()
    for proposal in _proposals(sample.skeleton, frames):
        if not proposal.flesh.by_skin and any(map(_has_skin_all_over, found)):
            proposal = replace(proposal, prior=proposal.prior - _SPARE_BONES)
        found += proposal.readings(every=every)
        found.sort(key=lambda reading: -reading.score)
        if found and found[0].is_plain and not every:
            break
    if not found:
        name = sample.skeleton.name
        raise SataError(f"{name} is no body: it needs at least two connected bones.")
    return found


def _has_skin_all_over(reading: Reading) -> bool:
    """Then its other bones are spare, as are the wings of a skeleton that many bodies share."""
    kinds = [reading.tree.kinds[top] for top in limb_starts(reading.tree)]
    has_limbs = len(kinds) >= _ALL_LIMBS and "leg" in kinds
    return reading.choice.flesh == "skin" and has_limbs and "head" in reading.tree.kinds.values()


def _proposals(skeleton: Skeleton, frames: OwnFrames) -> Iterator["_Proposal"]:
    hints, wanted = hints_of(skeleton), skeleton.choice.flesh
    has_skin = skeleton.skinned is not None
    fleshes: list[tuple[Flesh, float]] = []
    for by_skin in [True, False] if has_skin and not wanted else [has_skin and wanted == "skin"]:
        flesh = Flesh.of(skeleton, hints, by_skin=by_skin)
        if fleshes and flesh.counts == fleshes[0][0].counts:
            break
        fleshes.append((flesh, -_WITHOUT_SKIN * bool(fleshes)))
        if skeleton.choice.reference:
            yield _Proposal.posed(*fleshes[-1], frames, "reference", _reference_pose(skeleton))
        elif not frames.replace_the_rest_pose:
            yield _Proposal(*fleshes[-1], frames, "rest", quat.identity(len(skeleton)))
    if not skeleton.choice.reference and frames.leave_the_rest_pose:
        for flesh, prior in fleshes:
            yield _Proposal.posed(flesh, prior - _FROM_FRAMES, frames, "frames", frames.usual_pose)


def _reference_pose(skeleton: Skeleton) -> tuple[Floats, Floats]:
    """Rotations and positions. Bones that it does not name ride on their parents."""
    rotations, pose = quat.identity(len(skeleton)), skeleton.choice.reference
    for joint, (name, parent) in enumerate(zip(skeleton.names, skeleton.parents, strict=True)):
        rotations[joint] = pose.get(name, rotations[parent if parent >= 0 else joint])
    points = posed_points(skeleton, rotations := unit(rotations), skeleton.offsets)
    return rotations, points + UP * (skeleton.rest[:, 2].min() - points[:, 2].min())


@dataclass(frozen=True, eq=False)
class _Proposal:
    """Flesh in a pose."""

    flesh: Flesh
    prior: float
    frames: OwnFrames
    pose: Pose
    correction: Floats

    @classmethod
    def posed(
        cls, flesh: Flesh, prior: float, frames: OwnFrames, name: Pose, pose: tuple[Floats, Floats]
    ) -> "_Proposal":
        skeleton = flesh.skeleton.resting_as(*pose)
        choice = replace(skeleton.choice, reference={})
        choice = transformed(choice, quat.to_matrix(pose[0][frames.hips]))
        skeleton = replace(skeleton, choice=choice)
        if frames.replace_the_rest_pose:  # in which two legs lie on each other, as copies do
            flesh = Flesh.of(skeleton, flesh.hints, by_skin=flesh.by_skin)
        else:
            flesh = flesh.posed(skeleton, pose[0])
        return cls(flesh, prior, frames, name, pose[0])

    def readings(self, *, every: bool) -> list[Reading]:
        whole = self.flesh.whole()
        if len(whole.bones(whole.joints)) < 2 or not whole.size > 0:
            return []
        tokens, hips = Tokens.of(whole), self.correction[self.frames.hips]
        up, ahead = quat.rotate(hips, np.array([self.frames.up, self.frames.ahead]))
        lowest = whole.points[whole.joints, 2].min() / whole.size
        is_on_floor = self.pose == "rest" and _ON_FLOOR[0] < lowest < _ON_FLOOR[1]
        expected = Expectation(up, ahead, self.flesh.skeleton.choice, is_on_floor)
        features = Features(self.flesh, tokens, self.frames.movement(tokens, self.correction))
        every = every or bool(self._said or expected.choice.plan)
        ways = orientations(tokens, lambda f: opinions(*features.seen_in(f)), expected, every=every)
        found = [self._read(tokens, way) for way in ways]
        return [reading for reading in found if reading]

    def _read(self, whole: Tokens, way: Orientation) -> Reading | None:
        flesh, turn, original = self.flesh, quat.IDENTITY, self.flesh.skeleton
        canonical = _seen(whole, way.frame)[0]
        heeded = heeding_names(whole, canonical, way.opinions)
        kinds = labelled(whole, canonical, heeded, self._said).kinds
        root = body_root(flesh, whole.tree.root, kinds)
        if is_turned := way.frame[2, 2] < _UPRIGHT:
            turn = self.frames.setting_upright(way.frame[2])
            standing = replace(original.turned(turn), floor=original.floor or 0.0)
            flesh = flesh.posed(standing, np.tile(turn, (len(original), 1)))
        frame, body = quat.rotate(turn, way.frame), assemble(flesh, root, kinds)
        if len(body.bones(body.joints)) < 2 or not body.size > 0:
            return None
        if is_turned and original.floor is None:
            flesh = replace(flesh, skeleton=_on_its_skin(flesh.skeleton, body))
        is_same = body.joints == whole.tree.joints and np.array_equal(
            body.points, whole.tree.points
        )
        tokens, correction = whole if is_same else Tokens.of(body), quat.mul(turn, self.correction)
        features = Features(flesh, tokens, self.frames.movement(tokens, correction))
        seen = way.opinions if is_same else opinions(*features.seen_in(frame))
        tree, size, seen = self._labelled(tokens, frame, turn, seen)
        if (squared := square_to_limbs(tree, frame)) is not None:
            frame = squared
            tree, size, seen = self._labelled(
                tokens, frame, turn, opinions(*features.seen_in(frame))
            )
        _, back, up = quat.rotate(quat.inverse(correction[self.frames.hips]), frame)
        by = "" if original.skinned is None else "skin" if flesh.by_skin else "bones"
        return Reading(
            replace(flesh.skeleton, skinned=None) if by == "bones" else flesh.skeleton,
            correction,
            "turned" if is_turned and self.pose == "rest" else self.pose,
            tree,
            size,
            float(np.arctan2(frame[0, 1], frame[0, 0])),
            tokens.rows,
            seen.kinds.mean(axis=0),
            BodyChoice(original.choice.plan, numbers(-back), numbers(up), by),
            self.prior
            + way.score
            + judges.skin_score(original, tree)
            + judges.score(tokens, tree, seen, self._said, original.choice.plan),
            judges.is_plain(tree, seen),
            flesh.is_flat,
        )

    @cached_property
    def _said(self) -> dict[int, str]:
        return kinds_said(self.flesh.skeleton)

    def _labelled(
        self, tokens: Tokens, frame: Floats, turn: Floats, seen: Opinions
    ) -> tuple[Tree, float, Opinions]:
        """`frame` is that of the rig after its `turn`. Twins share their opinions."""
        if self.pose == "rest" and self.frames.leave_the_rest_pose and not judges.is_sure(seen):
            seen = self._with_own_pose(tokens, quat.rotate(quat.inverse(turn), frame), seen)
        canonical, size = _seen(tokens, frame)
        twins = mirror_partners(tokens, canonical)
        seen = seen._replace(kinds=(seen.kinds + seen.kinds[:, twins]) / 2)
        if (plan := self.flesh.skeleton.choice.plan) != "serpent":  # which is all backbone
            seen = heeding_names(tokens, canonical, seen)
        skinless = frozenset(filter(self.flesh.is_skinless, canonical.joints))
        canonical = replace(canonical, skinless=skinless)
        return labelled(tokens, canonical, seen, self._said, plan), size, seen

    def _with_own_pose(self, tokens: Tokens, frame: Floats, seen: Opinions) -> Opinions:
        """A spider that rests flat stands up in its own frames."""
        rotations, points = self.frames.on_resting_hips
        flesh = self.flesh.posed(self.flesh.skeleton.resting_as(rotations, points), rotations)
        posed = replace(tokens, tree=tokens.tree.moved(flesh.points))
        features = Features(flesh, posed, self.frames.movement(posed, rotations))
        again = opinions(*features.seen_in(frame))
        return seen._replace(kinds=(seen.kinds + again.kinds) / 2)


def _on_its_skin(skeleton: Skeleton, body: Tree) -> Skeleton:
    """A floor is the height of the lowest joints, and the soles under them are to be on z = 0."""
    if not (skin := skeleton.skin):
        return skeleton
    soles = (body.points[body.joints, 2].min() - skin.heights(skeleton.rest).min()) / body.size
    return replace(skeleton, floor=soles * body.size) if 0 < soles < _ON_FLOOR[1] else skeleton


def _seen(tokens: Tokens, frame: Floats) -> tuple[Tree, float]:
    """The tree at unit size, with its midline on x = 0 and its lowest joint on z = 0."""
    tree = tokens.tree
    points = tree.points @ frame.T
    size = float(np.ptp(points[tree.joints], axis=0).max())
    origin = [tokens.midline(points[tokens.joints, 0]), 0, points[tree.joints, 2].min()]
    return tree.moved((points - origin) / size), size
