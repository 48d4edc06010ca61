"""The file of a prior, which belongs to one set of weights."""

from dataclasses import fields
from functools import lru_cache
from pathlib import Path
from typing import Any

import torch

from ...motion.acting.prior import Movement, Prior
from ...motion.acting.repertoire import Teachers
from ...motion.acting.strokes import BlowClassifier
from ...paths import WEIGHTS
from . import tensor_files
from .inference import Network
from .weights import fingerprint

_POSES = "poses/"


def prior_file(folder: Path, name: str) -> Path:
    return folder / f"{name}-prior.safetensors"


def save_prior(path: Path, prior: Prior, base: str) -> None:
    """`base` is the fingerprint of the weights whose latents it draws."""
    holders: dict[str, Any] = {"classifier": prior.classifier, **prior.movements}
    arrays = {
        f"{n}/{key}": value for n, each in holders.items() for key, value in vars(each).items()
    }
    arrays["standing"] = prior.standing
    arrays |= {_POSES + plan: rows for plan, rows in prior.poses.items()}
    tensors = {name: torch.tensor(array).half() for name, array in arrays.items()}
    tensor_files.save(path, "prior", tensors, {"base": base})


def load_prior(network: Network) -> Prior | None:
    """None if its folder has none that was learned on these weights."""
    if not (path := prior_file(network.folder, network.name)).exists():
        return None
    tensors, settings = tensor_files.load(path, "prior")
    if settings.get("base") != fingerprint(network.model):
        return None
    arrays = {name: tensor.double().numpy() for name, tensor in tensors.items()}

    def held(kind: Any, name: str) -> Any:
        return kind(*(arrays[f"{name}/{each.name}"] for each in fields(kind)))

    names = [name.removesuffix("/mean") for name in arrays if name.endswith("/mean")]
    movements = {name: held(Movement, name) for name in names}
    poses = {name.removeprefix(_POSES): arrays[name] for name in arrays if name.startswith(_POSES)}
    return Prior(held(BlowClassifier, "classifier"), movements, arrays["standing"], poses)


@lru_cache(maxsize=1)
def teachers_of(network: Network) -> Teachers | None:
    """Weights without a prior of their own use the bundled ones', since it hands over poses."""
    if not (prior := load_prior(network)):
        prior = load_prior(network := Network(WEIGHTS, "compact"))
    return Teachers(prior, network) if prior else None
