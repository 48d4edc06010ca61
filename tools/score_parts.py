"""Compares two ways to give a walk the arms of another clip: in the decoder, and as rotations.

Run it as `python -m tools.score_parts WALK OTHER TARGET...`.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
import tyro

from sata_blender import api
from sata_blender.backend.evaluation.scores import table
from sata_blender.backend.network.inference import Network
from sata_blender.backend.network.memo import forget_all
from sata_blender.backend.training.data.dataset import prepare
from sata_blender.motion.blending.alignment import IN_STEP
from sata_blender.motion.body.body import Body
from sata_blender.motion.body.poses import NETWORK_FPS
from sata_blender.motion.body.rig import Rig
from sata_blender.motion.core import quat
from sata_blender.motion.core.arrays import Bools, Floats, angle_between
from sata_blender.motion.core.clip import Clip
from sata_blender.motion.core.take import Take

_FRAMES, _ARMS = 64, ["left arm", "right arm"]  # one window of the network


def in_the_decoder(network: Network, body: Body, ends: list[Floats], is_b: Bools) -> Floats:
    """Rotations [F, B, 4], with each bone given the latents [F, latent] of one end."""
    other = network.model.decoder.embed(torch.from_numpy(ends[1]).float()).detach()
    chosen = torch.from_numpy(is_b)[:, None, None, None]
    with network.model.decoder.blocks.register_forward_pre_hook(
        lambda _, inputs: (torch.where(chosen, other, inputs[0]), inputs[1])
    ):
        forget_all()
        rotations = network.decode(ends[0], body).rotations
    forget_all()
    return rotations


def misses(body: Body, mixed: Floats, a: Floats, b: Floats) -> Floats:
    """[2, F] the worst degrees of the legs from `a`, and of the arms on the chest from `b`."""
    found, along = [], body.ends - body.starts
    for is_leg, wanted in ((True, a), (False, b)):
        limbs = [limb for limb in body.limbs if limb.bears_weight == is_leg]
        bones = [bone for limb in limbs for bone in limb.segments]
        chest = [body.parents[limbs[0].bones[0]]]
        seen = (r if is_leg else quat.relative(r[:, chest], r) for r in (mixed, wanted))
        found.append(angle_between(*(quat.rotate(r[:, bones], along[bones]) for r in seen)))
    return np.degrees([each.max(axis=1) for each in found])


def _both_ways(network: Network, rig: Rig, clips: list[Clip]) -> Floats:
    """[method, 2, F]"""
    body, is_arm = rig.body, np.zeros(len(rig.body), bool)
    is_arm[[b for limb in body.limbs if limb.label in _ARMS for b in limb.bones]] = True
    latents = [network.encode(prepare(Rig.of(clip).read(clip))) for clip in clips]
    raw = [network.decode(each, body).rotations for each in latents]
    a, b = (Take("", clip, 1, _FRAMES) for clip in clips)
    results = api.blend(a, b, rig, 1.0, parts=_ARMS), api.retarget(a, rig), api.retarget(b, rig)
    if IN_STEP in results[0].report[0]:  # a stretch that walks is retimed on purpose
        return np.zeros((2, 2, 0))
    product = [rig.read(each.clip).rotations for each in results]
    decoded = in_the_decoder(network, body, latents, is_arm)
    return np.array([misses(body, decoded, *raw), misses(body, *product)])


def _stretches(path: Path) -> list[Clip]:
    """Without the first frame, which is often a T-pose."""
    clip = api.load_take(path).clip
    clip = replace(clip.at(np.arange(1, len(clip) - 1, clip.fps / NETWORK_FPS)), fps=NETWORK_FPS)
    return [clip.frames(slice(i, i + _FRAMES)) for i in range(0, len(clip) - _FRAMES + 1, _FRAMES)]


def main(walk: Path, other: Path, targets: tuple[Path, ...], /) -> None:
    """The other clip is taken in stretches, one after the other."""
    network, rows = Network(), []
    legs, arms = _stretches(walk)[0], _stretches(other)
    for name, rig in ((path.stem, api.load_character(path).rig) for path in targets):
        found = np.concatenate([_both_ways(network, rig, [legs, each]) for each in arms], axis=-1)
        for method, errors in zip(("in the decoder, raw", "as rotations"), found, strict=True):
            cells = [f"{each.mean():.1f} ({np.percentile(each, 95):.1f})" for each in errors]
            rows.append([name, method, *cells])
    print(
        table(
            "The worst segment's degrees: mean (95th percentile)",
            ["body", "mixed", "legs", "arms"],
            rows,
        )
    )


if __name__ == "__main__":
    tyro.cli(main)
