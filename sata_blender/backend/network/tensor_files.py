"""Safetensors files that say what they are and which version of their format they have."""

import hashlib
from collections.abc import Mapping
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import save as serialise
from torch import Tensor

from ...errors import SataError
from ...saving import write_whole
from ...versions import VERSIONS, upgraded


def digest(tensors: Mapping[str, Tensor], text: str = "") -> str:
    hashed = hashlib.sha256(text.encode())
    for name, tensor in sorted(tensors.items()):
        hashed.update(name.encode() + tensor.cpu().numpy().tobytes())
    return hashed.hexdigest()[:16]


def save(path: Path, kind: str, tensors: dict[str, Tensor], settings: dict[str, str]) -> None:
    plain = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    write_whole(path, serialise(plain, {**settings, "kind": kind, "version": str(VERSIONS[kind])}))


def kind_of(path: Path) -> str | None:
    try:
        with safe_open(path, "pt") as file:
            return (file.metadata() or {}).get("kind")
    except SafetensorError:
        return None


def load(path: Path, kind: str) -> tuple[dict[str, Tensor], dict[str, str]]:
    """The tensors and the settings of a file that `save` wrote."""
    what = "style" if kind == "style" else "weights file"
    if not path.is_file():
        raise SataError(f"The {what} {path.name} is missing from {path.parent}.")
    try:
        with safe_open(path, "pt") as file:
            settings = file.metadata() or {}
            # Copies, since Windows replaces no file that is still mapped.
            tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
    except SafetensorError as error:
        raise SataError(f"The {what} {path.name} in {path.parent} is damaged.") from error
    if settings.get("kind") != kind:
        raise SataError(f"{path.name} in {path.parent} is no {kind} file.")
    if kind == "style" and settings.get("digest") != digest(tensors, settings.get("style", "")):
        raise SataError(f"The style {path.name} in {path.parent} is damaged.")
    version = int(text) if (text := settings.get("version", "")).isdecimal() else None
    return upgraded(kind, version, (tensors, settings), f"{path.name} in {path.parent}")
