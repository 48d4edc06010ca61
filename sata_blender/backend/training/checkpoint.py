"""All that a run needs to carry on, in one safetensors file."""

from pathlib import Path

from torch import Tensor
from torch.optim import Optimizer

from ...errors import SataError
from .. import tensor_files
from ..model import Sata


def save(path: Path, model: Sata, optimisers: list[Optimizer], step: int) -> None:
    tensors = {f"model/{name}": value for name, value in model.state_dict().items()}
    for which, optimiser in enumerate(optimisers):
        for index, state in optimiser.state_dict()["state"].items():
            tensors |= {f"{which}/{index}/{name}": value for name, value in state.items()}
    settings = {"step": str(step), "run": _describe(model, optimisers)}
    tensor_files.save(path, "checkpoint", tensors, settings)


def restore(path: Path, model: Sata, optimisers: list[Optimizer]) -> int:
    """Load the checkpoint into the model and its optimisers, and return its step."""
    tensors, settings = tensor_files.load(path, "checkpoint")
    if settings["run"] != _describe(model, optimisers):
        raise SataError(
            f"{path.parent} holds a run of another model or recipe: choose another --out."
        )
    weights: dict[str, Tensor] = {}
    states: list[dict[int, dict[str, Tensor]]] = [{} for _ in optimisers]
    for key, value in tensors.items():
        owner, *place, name = key.split("/")
        holder = weights if owner == "model" else states[int(owner)].setdefault(int(place[0]), {})
        holder[name] = value
    model.load_state_dict(weights)
    for optimiser, state in zip(optimisers, states, strict=True):
        optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
    return int(settings["step"])


def _describe(model: Sata, optimisers: list[Optimizer]) -> str:
    names = [type(optimiser).__name__ for optimiser in optimisers]
    return f"{model.size} {names}{model.without or ''}"
