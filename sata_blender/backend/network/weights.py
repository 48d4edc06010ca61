"""A model's files: encoder and decoder apart, in float16, each with its settings."""

import json
import re
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

from ...errors import SataError
from ...paths import WEIGHTS
from . import tensor_files
from .lexicon import LEXICON_FILE
from .model import Sata
from .sizes import Size

_HALVES, _EXTRAS = ("encoder", "decoder"), ("prior", "tokens", "generator")


def find_weights(source: str, progress: Callable[[float], None], *, online: bool) -> Path:
    """`source` is a folder, a Hugging Face repository such as "owner/name", or "" for our own."""
    if not source or Path(source).is_dir():
        return Path(source or WEIGHTS)
    if not re.fullmatch(r"\w[\w.-]*/\w([\w.-]*\w)?", source):
        raise SataError(f"The weights {source} are neither a folder nor a Hugging Face repository.")
    from . import huggingface  # it takes a while to import

    patterns = ["*-encoder.safetensors", "*-decoder.safetensors", LEXICON_FILE]
    if folder := huggingface.cached(source, patterns):
        return folder
    if not online:
        raise SataError(
            f"The weights {source} are not here yet: allow online access in "
            "Preferences > System > Network."
        )
    return huggingface.download(
        source, [*patterns, *(f"*-{name}.safetensors" for name in _EXTRAS)], progress
    )


def model_files(folder: Path, name: str) -> list[Path]:
    return [folder / f"{name}-{half}.safetensors" for half in _HALVES]


def save_model(model: Sata, folder: Path, name: str, notes: dict[str, str]) -> None:
    settings = {"size": json.dumps(asdict(model.size)), "without": json.dumps(model.without)}
    settings |= notes
    for half, path in zip(_HALVES, model_files(folder, name), strict=True):
        tensors = {
            key: value.half() for key, value in model.get_submodule(half).state_dict().items()
        }
        tensor_files.save(path, half, tensors, settings)


def fingerprint(model: Sata) -> str:
    """Names a set of weights by what they are, at the precision of their files."""
    return tensor_files.digest({k: v.half().float() for k, v in model.state_dict().items()})


def files_stamp(folder: Path) -> tuple[tuple[str, int], ...]:
    """Changes with any of the folder's weights."""
    return tuple(
        (path.name, path.stat().st_mtime_ns) for path in sorted(folder.glob("*.safetensors"))
    )


def has_model(folder: Path, name: str) -> bool:
    """Half of one counts, so that loading it names the file that is missing."""
    return any(path.is_file() for path in model_files(folder, name))


def load_model(folder: Path, name: str) -> Sata:
    files = dict(
        zip(_HALVES, map(tensor_files.load, model_files(folder, name), _HALVES), strict=True)
    )
    try:
        settings = files["encoder"][1]
        without = json.loads(settings.get("without", "null"))
        model = Sata(Size(**json.loads(settings["size"])), without)
        for half, (tensors, _) in files.items():
            model.get_submodule(half).load_state_dict(tensors)
    except (KeyError, TypeError, ValueError, RuntimeError) as error:
        raise SataError(f"The {name} weights in {folder} do not fit the network.") from error
    return model.eval()
