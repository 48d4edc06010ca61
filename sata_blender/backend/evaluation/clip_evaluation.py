"""What is measured on one clip."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from ...motion.body.body import Body, Motion
from ...motion.body.matching import copy_rotations
from ...motion.body.poses import Poses
from ...motion.body.rig import Rig
from ...motion.body.stance import is_plain_leg
from ...motion.core import quat
from ...motion.core.arrays import LEVEL, UP, Floats
from ...motion.core.options import Options
from ...motion.procedural.skeletons import creature, human
from ...motion.retarget import metrics
from ...motion.retarget.transfer import Transfer, transfer
from ..network.inference import Network
from ..network.priors import teachers_of
from ..network.tokens import Tokenizer
from ..training.data import augment
from .scores import Figures


@cache
def _creatures() -> list[Body]:
    """Bodies that training never saw: its own are drawn from other seeds."""
    rng = np.random.default_rng([2**40])
    return [Rig.of(creature(rng, pairs)).body for pairs in (1, 2, 2, 2, 3, 4) * 3]


class ClipEvaluation:
    def __init__(
        self, motion: Motion, network: Network, rng: Generator, tokenizer: Tokenizer | None = None
    ) -> None:
        self.motion, self.network, self.rng, self.tokenizer = motion, network, rng, tokenizer
        self.tokens: Tensor | None = None  # [1, steps, levels], once it has run
        self._latents: Floats | None = None
        self._decoded: dict[Body, Poses] = {}
        raw = self._transfer(motion.body, raw=True)
        self.truth, self.rebuilt = raw.source.motion.frames(raw.kept), raw.motion.frames(raw.kept)

    def run(self, *, is_human: bool) -> Iterator[tuple[str, str, Figures]]:
        """The table, the method and its figures."""
        body = self.motion.body
        for method, result in self._methods(body, self.truth).items():
            yield "Reconstruction", method, reconstruction(result, self.truth)
        if is_human and body.plan == "biped":
            yield from self._augmented_pairs()
        if is_human and body.plan == "biped" and all(is_plain_leg(body, leg) for leg in body.legs):
            legs = self.rng.uniform(1 / 3, 1.5)
            yield from self._polish(
                "to a humanoid", Rig.of(human(thigh=0.44 * legs, shin=0.42 * legs)).body
            )
        if body.legs:
            yield from self._polish(
                "to a creature", _creatures()[self.rng.integers(len(_creatures()))]
            )

    def _run_network(self, poses: Poses, body: Body) -> Poses:
        if self._latents is None:
            self._latents = self.network.encode(poses)
        if body not in self._decoded:
            self._decoded[body] = self.network.decode(self._latents, body)
        return self._decoded[body]

    def _run_tokens(self, tokenizer: Tokenizer, _poses: Poses, body: Body) -> Poses:
        if self.tokens is None:
            self.tokens = tokenizer.encode(torch.from_numpy(self._latents)[None])
        return self.network.decode(tokenizer.decode(self.tokens)[0].numpy(), body)

    def _transfer(self, body: Body, *, raw: bool = False) -> Transfer:
        return transfer(
            self.motion,
            body,
            self._run_network,
            options=Options(raw),
            teachers=teachers_of(self.network),
        )

    def _raw(self, body: Body, network: Callable[[Poses, Body], Poses]) -> Motion:
        moved = transfer(self.motion, body, network, options=Options(raw=True))
        return moved.motion.frames(moved.kept)

    def _copied(self, body: Body) -> Motion:
        return self._raw(body, copy_rotations)

    def _methods(self, body: Body, truth: Motion) -> dict[str, Motion]:
        raw, product = self._transfer(body, raw=True), self._transfer(body)
        # The still baselines are given the true path and heading.
        yaw, path = quat.yaw(raw.yaw[raw.kept])[:, None], truth.root_position * LEVEL
        mean = quat.mul(yaw, quat.mean(quat.relative(yaw, truth.rotations)))
        methods = {"raw network": raw.motion.frames(raw.kept)}
        if self.tokenizer:
            methods["raw, RVQ"] = self._raw(body, partial(self._run_tokens, self.tokenizer))
        return methods | {
            "product": product.motion.frames(product.kept),
            "rotation copy": self._copied(body),
            "rest pose": replace(
                truth,
                rotations=np.repeat(yaw, len(body), axis=1),
                root_position=path + body.root_position,
            ),
            "mean pose": replace(
                truth, rotations=mean, root_position=path + UP * truth.root_position[:, 2].mean()
            ),
        }

    def _augmented_pairs(self) -> Iterator[tuple[str, str, Figures]]:
        """The truth is the same rotations on other proportions, so rotation copy is exact here."""
        errors: dict[str, Figures] = {}
        body = self.motion.body
        for kind, like in (("internal", body), ("cross", augment.restructure(body, self.rng))):
            target = augment.reproportion(like, self.rng)
            truth = self._copied(target)
            for method, result in self._methods(target, truth).items():
                errors.setdefault(method, {})[kind] = metrics.retarget_error(result, truth)
        for method, figures in errors.items():
            yield "Retarget error on augmented pairs", method, figures

    def _polish(self, title: str, body: Body) -> Iterator[tuple[str, str, Figures]]:
        product, raw = self._transfer(body), self._transfer(body, raw=True)
        kept, source = product.kept, product.source
        planted = [plan.planted[kept] for plan in product.steps]
        on_floor = [(plan.planted & (plan.level == 0))[kept] for plan in product.steps]
        before = metrics.planted_slide(self.truth, list(source.contacts[kept].T))
        for method, result in (("raw network", raw), ("product", product)):
            motion = result.motion.frames(result.kept)
            figures = {
                "slide, %": 100 * metrics.planted_slide(motion, planted),
                "source's slide, %": 100 * before,
                "height, %": 100 * metrics.planted_height(motion, on_floor),
            }
            if body.plan == "biped":
                figures["limbs, degrees"] = metrics.limb_angle_error(motion, self.truth)
                theirs = metrics.limb_jerk(self.truth)
                figures["limbs' jerk"] = metrics.limb_jerk(motion) / theirs if theirs else np.nan
                figures["retarget error"] = metrics.retarget_error(motion, self._copied(body))
            yield f"Planted feet, {title}", method, figures


def reconstruction(motion: Motion, truth: Motion) -> Figures:
    return {
        "JR": metrics.joint_rotation_error(motion, truth),
        "RT": metrics.root_error(motion, truth),
        "JP": metrics.joint_position_error(motion, truth),
        "FS": metrics.foot_skating(motion),
        "GP": metrics.ground_penetration(motion),
        "swing": metrics.swing_ratio(motion, truth),
        "jerk": metrics.jerk(motion),
    }
