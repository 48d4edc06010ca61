"""All that a run needs to carry on, in one safetensors file."""

from pathlib import Path

from torch import Tensor

from ...errors import SataError
from ..network import tensor_files
from .stage import Stage


def save(path: Path, stage: Stage, step: int) -> None:
    tensors = {f"model/{name}": value for name, value in stage.trained.state_dict().items()}
    for which, optimiser in enumerate(stage.optimisers):
        for index, state in optimiser.state_dict()["state"].items():
            tensors |= {f"{which}/{index}/{name}": value for name, value in state.items()}
    settings = {"step": str(step), "run": stage.title}
    tensor_files.save(path, "checkpoint", tensors, settings)


def restore(path: Path, stage: Stage) -> int:
    """Load the checkpoint into the model and its optimisers, and return its step."""
    tensors, settings = tensor_files.load(path, "checkpoint")
    if settings["run"] != stage.title:
        raise SataError(
            f"{path.parent} holds a run of another model or recipe: choose another --out."
        )
    weights: dict[str, Tensor] = {}
    states: list[dict[int, dict[str, Tensor]]] = [{} for _ in stage.optimisers]
    for key, value in tensors.items():
        owner, *place, name = key.split("/")
        holder = weights if owner == "model" else states[int(owner)].setdefault(int(place[0]), {})
        holder[name] = value
    stage.trained.load_state_dict(weights)
    for optimiser, state in zip(stage.optimisers, states, strict=True):
        optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
    return int(settings["step"])
