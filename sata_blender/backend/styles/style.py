"""A style's file: the clips that it learned from, and its changes to each set of base weights."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from ...motion.core.annotations import Annotation
from ...motion.core.body_choice import BodyChoice
from ...motion.core.clip import Clip, Skeleton
from ..network import tensor_files

Changes = dict[str, Tensor]  # to add to the weights


def as_stored(changes: Changes) -> Changes:
    return {name: change.half() for name, change in changes.items()}


@dataclass(frozen=True, eq=False)
class Style:
    clips: list[Clip]
    seconds: float  # that a fit takes
    fits: dict[str, Changes]  # by the base weights' fingerprint, the oldest first

    def save(self, path: Path) -> None:
        tensors = {
            f"clip/{index}.{name}": tensor
            for index, clip in enumerate(self.clips)
            for name, tensor in _tensors(clip).items()
        }
        for base, changes in self.fits.items():
            tensors |= {f"{base}/{name}": change for name, change in as_stored(changes).items()}
        about = json.dumps(
            {
                "clips": list(map(_fields, self.clips)),
                "seconds": self.seconds,
                "bases": list(self.fits),
            }
        )
        tensor_files.save(
            path, "style", tensors, {"style": about, "digest": tensor_files.digest(tensors, about)}
        )

    @classmethod
    def load(cls, path: Path) -> "Style":
        tensors, metadata = tensor_files.load(path, "style")
        about = json.loads(metadata["style"])

        def under(prefix: str) -> dict[str, Tensor]:
            return {k.removeprefix(prefix): v for k, v in tensors.items() if k.startswith(prefix)}

        clips = [
            _clip(fields, under(f"clip/{index}.")) for index, fields in enumerate(about["clips"])
        ]
        return cls(clips, about["seconds"], {base: under(f"{base}/") for base in about["bases"]})


def _fields(clip: Clip) -> dict[str, Any]:
    skeleton = clip.skeleton
    notes = {name: note.to_json() for name, note in skeleton.annotations.items()}
    return {
        "name": skeleton.name,
        "names": skeleton.names,
        "floor": skeleton.floor,
        "annotations": notes,
        "choice": skeleton.choice.to_json(),
        "fps": clip.fps,
    }


def _tensors(clip: Clip) -> dict[str, Tensor]:
    names = "parents", "rest", "movable", "skinned", "flesh"
    arrays = {name: getattr(clip.skeleton, name) for name in names}
    arrays |= {"rotations": clip.rotations.astype("f4"), "positions": clip.positions.astype("f4")}
    return {name: torch.tensor(array) for name, array in arrays.items() if array is not None}


def _clip(fields: dict[str, Any], tensors: dict[str, Tensor]) -> Clip:
    arrays: dict[str, Any] = {name: tensor.numpy() for name, tensor in tensors.items()}
    rotations, positions = (arrays.pop(name).astype(float) for name in ("rotations", "positions"))
    notes = {name: Annotation.from_json(note) for name, note in fields["annotations"].items()}
    arrays |= {"floor": fields["floor"], "choice": BodyChoice.from_json(fields["choice"])}
    skeleton = Skeleton(fields["name"], tuple(fields["names"]), annotations=notes, **arrays)
    return Clip(skeleton, rotations, positions, fields["fps"])
