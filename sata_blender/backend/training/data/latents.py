"""The train split as latents, which the tokens and the generator learn from."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from ....errors import SataError
from ....motion.body.loops import cycle_length
from ....motion.body.poses import NETWORK_FPS, Poses
from ....motion.core.arrays import Floats
from ....motion.files.corpus import Entry
from ...network import tensor_files
from ...network.inference import Network
from ...network.weights import fingerprint
from .dataset import CRUDE_SOURCES, contents_digest, prepare, read_clips

_LONGEST = 300  # frames of a clip; the long ones repeat themselves


@dataclass(frozen=True, eq=False)
class Encoded:
    entry: Entry
    plan: str
    is_mirrored: bool
    is_loop: bool  # then the frames are one cycle
    latents: Tensor  # [F, latent]
    root: Tensor  # [F, 4] as `Poses.root`
    clearance: Tensor  # [F] of the lowest bone, in leg lengths

    def __len__(self) -> int:
        return len(self.latents)

    def at(self, frames: Floats) -> Tensor:
        """The latents at fractional frames. A loop repeats, and any other clip holds its end."""
        whole, share = np.divmod(frames, 1)
        before, after = (self.latents[self.rows(whole + step)] for step in (0, 1))
        return before.lerp(after, torch.from_numpy(share).float()[:, None])

    def rows(self, frames: Floats) -> Tensor:
        rows = torch.from_numpy(frames).long()
        return rows % len(self) if self.is_loop else rows.clamp(0, len(self) - 1)


_CURVES = ("latents", "root", "clearance")


def encoded_clips(data: Path, network: Network, cache: Path) -> list[Encoded]:
    """Encoding takes minutes, so it is kept in `cache` for these weights and these clips."""
    origin = f"{fingerprint(network.model)} {contents_digest(data)}"
    if not cache.exists() or tensor_files.load(cache, "latents")[1]["origin"] != origin:
        clips = list(_encode(data, network))
        if not clips:
            raise SataError(f"{data} has no clips in its train split.")
        rows = [[asdict(c.entry), c.plan, c.is_mirrored, c.is_loop, len(c.root)] for c in clips]
        curves = {name: torch.cat([getattr(c, name) for c in clips]).half() for name in _CURVES}
        tensor_files.save(cache, "latents", curves, {"origin": origin, "clips": json.dumps(rows)})
    curves, settings = tensor_files.load(cache, "latents")
    rows = json.loads(settings["clips"])
    parts = [curves[name].float().split([row[-1] for row in rows]) for name in _CURVES]
    return [
        Encoded(Entry(**entry), plan, is_mirrored, is_loop, *own)
        for (entry, plan, is_mirrored, is_loop, _), *own in zip(rows, *parts, strict=True)
    ]


def clip_weights(clips: list[Encoded]) -> Floats:
    """Crude clips count for less, and copies of one clip for one."""
    copies = Counter(clip.entry.group for clip in clips if clip.entry.group)
    return np.array(
        [CRUDE_SOURCES.get(c.entry.source, 1) / max(copies[c.entry.group], 2) for c in clips]
    )


def _encode(data: Path, network: Network) -> Iterator[Encoded]:
    for rig, clips in read_clips(data, "train"):
        for entry, clip in clips:
            motion = rig.read(clip.frames(slice(round(_LONGEST * clip.fps / NETWORK_FPS))))
            cycle = round(cycle_length(motion) * NETWORK_FPS / motion.fps)
            poses = prepare(motion)
            for side in (poses, poses.mirrored()):
                curves = network.encode(side), side.root, _clearance(side)
                yield Encoded(
                    entry,
                    entry.body_plan or rig.body.plan,
                    side is not poses,
                    bool(cycle),
                    *(torch.from_numpy(curve[: cycle or None]).float() for curve in curves),
                )


def _clearance(poses: Poses) -> Floats:
    return poses.ends[..., 2].min(axis=1) / poses.body.leg_length
