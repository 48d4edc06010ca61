"""One least-squares solve over the whole body and the whole clip. `terms` has its wishes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...body.body import Motion
from ...body.skin_proxy import SkinProxy
from ...core.arrays import UP, Bools, Floats
from ..footsteps import Steps, planted_feet
from .footprints import foot_paths, looped_foot_paths, sway_with_feet
from .jerk import without_excess_jerk
from .placement import lift_onto_supports
from .probes import Probes
from .rows import Term
from .solver import minimise
from .terms.floor import AboveFloor
from .terms.floor_contact import FloorContact
from .terms.hand_contact import HandContact
from .terms.hinges import Hinges
from .terms.near_pose import freedoms
from .terms.pins import Pinned
from .terms.planted_feet import PlantedFeet
from .terms.resting_hands import RestingHands
from .terms.self_collision import SelfCollision
from .terms.smoothness import rest_shares, slowness


@dataclass(frozen=True, eq=False)
class Problem:
    reference: Motion  # the exact pose, or the network's
    exact: Bools  # [B]
    steps: list[Steps]  # one for each leg
    skin: SkinProxy
    source: tuple[Motion, SkinProxy] | None = None  # frame for frame, for its contacts
    avoid_skin: float = 1.0
    has_floor: bool = True
    moves_body: bool = True  # or else the trunk keeps its place and its angles
    own_posture: Floats | float = 0.0  # [F] how far it rests on the floor in a way of its own
    pins: Sequence[Pinned] = ()
    cycle: int = 0  # in frames, if it is a closed loop with margins


def solve(problem: Problem) -> Motion:
    motion, exact, steps, skin = problem.reference, problem.exact, problem.steps, problem.skin
    terms: list[Term | None] = [*problem.pins]
    contact = None
    if problem.source and problem.has_floor:
        contact = FloorContact.of(*problem.source, skin, exact, 1 - problem.own_posture)
    stands = any(plan.planted.any() for plan in steps)
    clear = skin.patch_clearances(motion.matrices)
    if problem.moves_body and (problem.has_floor or stands):
        lift = lift_onto_supports(motion, skin, clear, steps, contact)[:, None]
        motion, clear = motion.shifted(lift * UP), clear + lift
    if stands:
        motion = sway_with_feet(motion, steps) if all(plan.is_exact for plan in steps) else motion
        soles = [skin.lowest_of(clear, leg.sole) for leg in motion.body.legs]
        paths = (
            looped_foot_paths(motion, steps, soles, problem.cycle)
            if problem.cycle
            else foot_paths(motion, steps, soles)
        )
        terms.append(PlantedFeet.of(motion.body, paths))
    if problem.has_floor:
        lies = np.broadcast_to(problem.own_posture, len(motion))
        terms += [AboveFloor.of(skin, steps, lies), contact]
    if problem.avoid_skin and len((probes := Probes.of(skin)).pairs):
        terms.append(SelfCollision.of(probes, motion, problem.avoid_skin))
        if problem.source:
            source, their_skin = problem.source
            terms.append(RestingHands.of(source, Probes.of(their_skin), probes, exact))
    if problem.source:
        terms.append(HandContact.of(problem.source[0], motion, exact))
    terms.append(hinges := Hinges.of(motion, exact))
    unknowns = freedoms(motion, exact, hinges.in_world(motion), moves_body=problem.moves_body)
    at_rest = 0.0 if problem.pins else rest_shares(motion)  # a pin may move a body that rests
    wishes = [term for term in terms if term]
    if not (problem.source and exact[motion.body.pelvis]):  # another kind has its own jerk
        return minimise(unknowns, wishes, at_rest)
    planted = planted_feet(steps, motion)
    solved = minimise(unknowns, wishes, at_rest, slowness(motion, planted))
    return without_excess_jerk(solved, problem.source[0], planted)
