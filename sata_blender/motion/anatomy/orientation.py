"""Which way a body may be up and may face, and how likely each way is."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..core import quat
from ..core.arrays import FORWARD, LEVEL, UP, Floats, cross, length, reject, unit
from ..core.body_choice import BodyChoice
from ..core.roles import LIMBS
from .labeller import TURN_SHARES, TURNS, Opinions
from .limbs import find_pairs
from .symmetry import lateral_axes, named_lateral_axis
from .tokens import Tokens
from .tree import Tree

# In natural logarithms of odds.
_NOT_Z_UP, _FRAMES_UP, _FACES_MINUS_Y, _TRAVELS_FORWARD, _LESSER_AXIS = 4.0, 3.0, 1.2, 1.5, 0.7
_UPSIDE_DOWN = 3.0  # on top of `_NOT_Z_UP`: exporters lay a rig down, but seldom on its head
_ON_FLOOR, _WORTH_A_LOOK = 2.0, 4.0
_MOST_WAYS = 4
_SLANTING, _NEARLY_SQUARE = np.radians([2, 15])
_NARROW = 0.05  # in body sizes
_SURELY_LATERAL = 0.9  # as a probability
_PARALLEL, _NEARER = 0.9, 0.7  # as cosines


@dataclass(frozen=True, eq=False)
class Orientation:
    frame: Floats  # [3, 3]: the body's left, back and up, in the world
    score: float
    opinions: Opinions  # of the body in that frame


@dataclass(frozen=True, eq=False)
class Expectation:
    """What is known before the labeller looks. Vectors of length zero say nothing."""

    up: Floats
    ahead: Floats
    choice: BodyChoice
    is_on_floor: bool  # a rig that an exporter has laid down lies half under it

    def score(self, frame: Floats) -> float:
        _, back, up = frame
        odds = _FRAMES_UP * max(self.up @ up, 0) - _NOT_Z_UP * (up[2] < _PARALLEL)
        odds += _ON_FLOOR * (self.is_on_floor and up[2] > _PARALLEL)
        odds -= _UPSIDE_DOWN * (up[2] < -_PARALLEL and self.up @ up < _NEARER)
        return float(odds + _FACES_MINUS_Y * back[1] - _TRAVELS_FORWARD * self.ahead @ back)


def orientations(
    tokens: Tokens, look: Callable[[Floats], Opinions], expected: Expectation, *, every: bool
) -> list[Orientation]:
    """The likeliest first. `look` asks the labeller in a frame; `every` keeps the unlikely too."""
    if chosen := _chosen_frames(tokens, expected.choice):
        looks = [(frame, look(frame)) for frame in chosen]
        found = [Orientation(f, expected.score(f) + _odds(seen)[0], seen) for f, seen in looks]
        return sorted(found, key=lambda way: -way.score)
    offers: list[tuple[float, float, Floats, Opinions | None]] = []
    named = named_lateral_axis(tokens)
    for rank, axis in enumerate(lateral_axes(tokens) if named is None else [named]):
        first = look(frame := _frame_on(axis))
        odds = _odds(first) - _LESSER_AXIS * rank
        offers += [
            (odds[place], expected.score(turn @ frame), turn @ frame, None if place else first)
            for place, turn in enumerate(TURNS)
        ]
        if first.turns[:, -1].max() < 1 - _SURELY_LATERAL:
            break
    offers.sort(key=lambda offer: -offer[0] - offer[1])
    least, about_face = sum(offers[0][:2]) - _WORTH_A_LOOK, TURNS[1] @ offers[0][2]
    found = []
    for place, (first_odds, prior, frame, known) in enumerate(offers):
        is_likely = place < _MOST_WAYS and first_odds + prior >= least
        if is_likely or (every and (place < _MOST_WAYS or np.allclose(frame, about_face))):
            seen = known or look(frame)
            found.append(Orientation(frame, prior + float(first_odds + _odds(seen)[0]) / 2, seen))
    return sorted(found, key=lambda way: -way.score)


def square_to_limbs(tree: Tree, frame: Floats) -> Floats | None:
    """The frame in which each pair of limbs starts straight across, if this one is not.

    In the middle of a stride, a slanting plane mirrors the limbs best.
    """
    across = np.zeros(3)
    for left, right in (p.paths for p in find_pairs(tree) if p.chain in LIMBS and p.paths[1:]):
        tops = [next((j for j in path if j not in tree.stems), path[0]) for path in (left, right)]
        is_alike = left.index(tops[0]) == right.index(tops[1])
        across += is_alike * (tree.points[tops[0]] - tree.points[tops[1]]) * LEVEL
    slant, is_square = np.arctan2(across[1], across[0]), np.isclose(np.abs(frame[0]).max(), 1)
    if across[0] < _NARROW or (is_square and abs(slant) < _SLANTING):
        return None
    yaw = np.arctan2(frame[0, 1], frame[0, 0]) + slant
    square = np.round(yaw / (np.pi / 2)) * np.pi / 2  # hips and shoulders turn as they go
    is_striding = abs(slant) >= _SLANTING and abs(yaw - square) < _NEARLY_SQUARE
    squared = quat.to_matrix(quat.yaw(square if is_striding else yaw)).T
    return None if np.allclose(squared, frame) else squared


def _odds(seen: Opinions) -> Floats:
    """Log probabilities of the turns, as if each had been as common in training."""
    odds = seen.turns.mean(axis=0) / TURN_SHARES + 1e-9
    return np.log(odds / odds.sum())


def _frame_on(lateral: Floats) -> Floats:
    """As near to the world's own axes as it can be."""
    up = unit(reject(UP if abs(lateral[2]) < _PARALLEL else -FORWARD, lateral))
    frame = np.array([lateral, cross(up, lateral), up])
    return frame if frame[1, 1] >= 0 else TURNS[1] @ frame


def _chosen_frames(tokens: Tokens, choice: BodyChoice) -> list[Floats]:
    """Those that agree with the user. The body's own symmetry still makes them exact."""
    if not (choice.front or choice.up):
        return []
    up = np.array(choice.up or UP)
    if not choice.front:
        axes = [unit(reject(a, up)) for a in lateral_axes(tokens) if abs(a @ up) < _PARALLEL]
        return [np.array([a, cross(up, a), up]) for axis in axes for a in (axis, -axis)]
    back = -np.array(choice.front)
    if length(cross(back, up)) < 1 - _PARALLEL:
        return []
    left = unit(cross(back, up))
    for axis in lateral_axes(tokens)[:1]:
        left = unit(reject(axis * np.sign(axis @ left), up)) if abs(axis @ left) > _NEARER else left
    return [np.array([left, cross(up, left), up])]
