"""Each foot goes with the layered pose where that lifts it, and else to its footprint."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..body.body import Limb, Motion
from ..body.ik import reach
from ..core import quat
from ..core.arrays import LEVEL, UP, Floats
from ..gait.footfalls import Footfall
from .cues import slowly
from .layers import Layer, weight_of

HABIT_SECONDS = 1.0  # what lasts longer is the source's bearing, and no movement
_LETS_GO = 0.3  # a foot's share of being lifted
_CLEARS, _STEP_LIFT, _TOUCHES = 0.04, 0.14, 0.03  # in leg lengths


@dataclass(frozen=True, eq=False)
class Footing:
    motion: Motion  # with the layers
    literal: Motion
    turn: Floats  # [F, 4] the heading
    layers: list[Layer]
    stands: Floats  # [F] how far it stands as it is built, however the source stands

    @cached_property
    def _sits(self) -> Floats:
        return weight_of(self.layers, "sit", len(self.motion))

    @cached_property
    def _at_home(self) -> Floats:
        """[F] a sitter's feet are on the floor, even if the source's dangle from a seat."""
        return np.maximum(self.stands, self._sits)

    def placed(self, feet: list[Footfall]) -> tuple[Motion, list[Footfall]]:
        body, rotations, feet = self.motion.body, self.motion.rotations.copy(), list(feet)
        lifted, stepped = np.zeros((2, len(rotations), len(body.legs)))
        for layer in self.layers:
            lifted[layer.span] += layer.weight[:, None] * layer.lifted
            stepped[layer.span] += layer.weight.max() * layer.stepped
        in_gait = weight_of(self.layers, "gait", len(rotations))
        for index, leg in enumerate(body.legs):
            if body.is_overridden(leg):
                continue
            free, hip = lifted[:, [index]].clip(max=1), self.motion.starts[:, leg.segments[0]]
            goal, foot = self._footprint(leg, feet[index], stepped[:, index].clip(max=1))
            goal += free * (self.motion.ends[:, leg.segments[-1]] - goal)
            rotations[:, leg.segments] = reach(body, leg, self.motion.rotations, goal - hip)
            flat = quat.blend(
                self.literal.rotations[:, leg.foot], self.turn[:, None], self._at_home[:, None]
            )
            rotations[:, leg.foot] = quat.blend(flat, self.motion.rotations[:, leg.foot], free)
            lets_go = free[:, 0] - in_gait > _LETS_GO
            foot.shift[lets_go, 2] = _CLEARS
            feet[index] = replace(foot, planted=foot.planted * ~lets_go)
        return replace(self.motion, rotations=rotations), feet

    def _footprint(self, leg: Limb, foot: Footfall, stepped: Floats) -> tuple[Floats, Footfall]:
        """Where its ankle is to be [F, 3]. As `stepped` goes to 1, it steps under its hip."""
        body, ankle, hip = self.motion.body, leg.segments[-1], leg.segments[0]
        sits, at_home = self._sits, self._at_home
        steps = foot.shift - LEVEL * slowly(foot.shift, HABIT_SECONDS * self.motion.fps)
        steps *= (1 - sits)[:, None]
        home = quat.rotate(self.turn, body.ends[ankle] + steps * body.leg_length)
        goal = self.literal.ends[:, ankle]
        goal = goal + at_home[:, None] * (self.literal.root_position * LEVEL + home - goal)
        under = self.motion.starts[:, hip] + quat.rotate(
            self.turn, body.ends[ankle] - body.starts[hip]
        )
        lift, shift = _STEP_LIFT * np.sin(np.pi * stepped), foot.shift.copy()
        goal += stepped[:, None] * (under - goal) * LEVEL + np.outer(lift * body.leg_length, UP)
        shift[:, 2] += at_home * (steps[:, 2] - shift[:, 2]) + lift
        return goal, Footfall(shift, np.maximum(foot.planted, sits > 0.5) * (lift < _TOUCHES))
