"""Draws batches of mixed skeletons: what to encode, on which bodies to decode, and the goals."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from ....motion.body.body import Body
from ....motion.body.matching import copy_rotations
from ....motion.body.poses import Poses
from ...network.graphs import Graphs, PoseTensors, join
from ...network.lexicon import Lexicon
from ..data import augment
from ..data.contortion import contort
from ..data.dataset import Subject, sampling_weights
from ..settings import Shape
from .pseudo_targets import TrainingTarget, pseudo_target

# The chance of each change to a sample. A pair is for a creature, and for a human.
_MIRRORED, _MORE_ARMS, _BORROWED = 0.5, 0.02, 0.3
_PERTURBED, _CONTORTED = (0.5, 0.15), (0.4, 0.05)
_OTHER_SPECIES, _OTHER_SPECIES_IF_CHANGED, _TWINNED = 0.6, 0.15, 0.12
# And to a body.
_VARIED_SOURCE, _VARIED_TARGET, _VARIED_SPECIES = 0.55, 0.6, 0.7
_RESTRUCTURED, _RESHAPED = 0.5, 0.4


@dataclass(frozen=True)
class Batch:
    sources: Graphs
    motion: PoseTensors  # with one frame of lead-in, for the velocities
    twins: Tensor  # [pairs, 2] sources that hold one motion on two bodies
    targets: Graphs
    latent_of: Tensor  # [targets] the source that each is decoded from
    goal: PoseTensors
    goal_ends: Tensor  # [N, W, T, 3]
    rotation_weights: Tensor  # [N]
    end_weights: Tensor  # [N]


class Sampler:
    def __init__(self, subjects: list[Subject], lexicon: Lexicon) -> None:
        self.subjects, self.lexicon = subjects, lexicon
        self.weights = sampling_weights(subjects)
        # Any plan may be asked to follow any other, so targets are drawn more evenly.
        plans = self.plans = np.array([subject.body.plan for subject in subjects])
        totals = np.array([self.weights[plans == plan].sum() for plan in plans])
        self.target_weights = self.weights / np.sqrt(totals) * np.where(plans == "biped", 0.5, 1)
        self.target_weights /= self.target_weights.sum()

    def draw(self, shape: Shape, rng: Generator) -> Batch:
        sources: list[Poses] = []
        goals: list[tuple[int, TrainingTarget]] = []
        twins = []
        for index in rng.choice(len(self.subjects), shape.subjects, p=self.weights):
            poses = self.subjects[index].windows(rng, shape.windows, shape.frames + 1)
            poses = poses.mirrored() if rng.random() < _MIRRORED else poses
            if poses.body.upright and rng.random() < _MORE_ARMS:
                poses = copy_rotations(poses, augment.add_arms(poses.body, rng))
            plain, is_human = poses, poses.body.plan == "biped"
            if not is_human and rng.random() < _BORROWED:
                poses = copy_rotations(poses, self._of_its_plan(poses.body, rng))
            if rng.random() < _PERTURBED[is_human]:
                poses = augment.perturb(poses, rng, rng.uniform(0.1, 0.6))
            if rng.random() < _CONTORTED[is_human]:
                poses = contort(poses, rng)
            elif poses is not plain and not poses.body.upright:
                poses = augment.tumble(poses, rng, 0.15, levels=0.4)
            source, target = _two_views(poses, rng)
            here = len(sources)
            sources.append(source)
            goals.append((here, TrainingTarget.exactly(target.without_lead_in())))
            if rng.random() < (_OTHER_SPECIES if poses is plain else _OTHER_SPECIES_IF_CHANGED):
                goals.append((here, self._other_species(poses.without_lead_in(), rng)))
            if rng.random() < _TWINNED and _same_limbs(source.body, target.body):
                twins.append((here, len(sources)))
                sources.append(target)
        return collate(sources, twins, goals, lambda bodies: self._graphs(bodies, rng))

    def _of_its_plan(self, body: Body, rng: Generator) -> Body:
        """Any body as often as any other, since few of them have more than a walk."""
        return self.subjects[int(rng.choice(np.flatnonzero(self.plans == body.plan)))].body

    def _other_species(self, source: Poses, rng: Generator) -> TrainingTarget:
        for _ in range(4):
            other = self.subjects[rng.choice(len(self.subjects), p=self.target_weights)]
            if not other.body.plan == source.body.plan == "biped":
                break
        body, mean_posture = other.body, other.mean_posture
        if rng.random() < _VARIED_SPECIES:
            usual = Poses(body, mean_posture, np.array([0, 0, 0, 1.0]), np.zeros(len(body)))
            body = _vary(body, rng, 0.3)
            extra = rng.random()
            if extra < 0.1:
                body = augment.add_arms(body, rng)
            elif extra < 0.25:
                body = augment.tail_as_limb(body, rng)
            mean_posture = copy_rotations(usual, body).rotations
        return pseudo_target(source, body, mean_posture)

    def _graphs(self, bodies: list[Body], rng: Generator) -> Graphs:
        """The bodies, a third of them in other words, and a few joints in none."""
        texts = []
        for body in bodies:
            reworded = rng.random(len(body)) < rng.choice([0, 0, 0, 0, 0.3, 1])
            wordings = rng.integers(self.lexicon.embeddings.shape[1], size=len(body)) * reworded
            text = self.lexicon.embeddings[self.lexicon.rows(body.roles), wordings]
            noise = rng.normal(0, 0.3, text.shape) * reworded[:, None]
            kept = rng.random((len(body), 1)) > 0.01 * reworded.any()
            texts.append((text + torch.from_numpy(noise)) * torch.from_numpy(kept))
        return Graphs.of(bodies, torch.cat(texts).float())


def collate(
    sources: list[Poses],
    twins: list[tuple[int, int]],
    goals: list[tuple[int, TrainingTarget]],
    graphs: Callable[[list[Body]], Graphs],
) -> Batch:
    """Each goal comes with the number of its source."""
    wanted = [goal for _, goal in goals]
    return Batch(
        graphs([poses.body for poses in sources]),
        PoseTensors.of(sources),
        torch.tensor(twins, dtype=torch.long).reshape(-1, 2),
        graphs([goal.poses.body for goal in wanted]),
        torch.tensor([source for source, _ in goals]),
        PoseTensors.of([goal.poses for goal in wanted]),
        join([np.moveaxis(goal.ends, 2, 0) for goal in wanted]),
        join([goal.rotation_weights for goal in wanted]),
        join([goal.end_weights for goal in wanted]),
    )


def _same_limbs(one: Body, other: Body) -> bool:
    limbs = [[(limb.label, limb.bears_weight) for limb in body.limbs] for body in (one, other)]
    return limbs[0] == limbs[1]


def _vary(body: Body, rng: Generator, spread: float) -> Body:
    if rng.random() < _RESTRUCTURED:
        body = augment.restructure(body, rng)
    if rng.random() < _RESHAPED:
        body = augment.reshape(body, rng)
    return augment.reproportion(body, rng, spread)


def _two_views(poses: Poses, rng: Generator) -> tuple[Poses, Poses]:
    """One motion on two bodies, of which the second never needs what the first has lost."""
    source = poses
    if rng.random() < _VARIED_SOURCE:
        source = copy_rotations(poses, _vary(poses.body, rng, 0.5))
    body = source.body
    if rng.random() < _VARIED_TARGET:
        body = _vary(poses.body, rng, 0.5)
    words = rng.random()
    if words < 0.05:
        body = augment.swap_limbs(body, rng)
    elif words < 0.075:
        body = augment.tail_as_limb(body, rng)
    elif words < 0.11 and body.upright:
        body = augment.add_arms(body, rng)
    target = copy_rotations(source, body)
    if words > 0.975:
        source = copy_rotations(source, augment.swap_limbs(source.body, rng))
        target = copy_rotations(source, body)
    return source, target
