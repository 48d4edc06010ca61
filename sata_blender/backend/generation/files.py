"""A generator's file: its weights, its vocabulary, and T5's tokens for the example prompts."""

import json
from dataclasses import asdict
from pathlib import Path

from torch import Tensor

from ...errors import SataError
from ..network import tensor_files
from ..network.tokens import Tokenizer
from .model import Generator
from .vocabulary import Vocabulary

_PROMPT = "prompt/"


def generator_file(folder: Path, name: str) -> Path:
    return folder / f"{name}-generator.safetensors"


def save_generator(
    path: Path, generator: Generator, tokenizer: Tokenizer, prompts: dict[str, Tensor]
) -> None:
    tensors = generator.state_dict() | {_PROMPT + text: each for text, each in prompts.items()}
    settings = {"vocabulary": json.dumps(asdict(generator.vocabulary))}
    settings["tokens"] = tokenizer.fingerprint()
    tensor_files.save(path, "generator", {k: v.half() for k, v in tensors.items()}, settings)


def load_generator(path: Path, tokenizer: Tokenizer) -> tuple[Generator, dict[str, Tensor]]:
    tensors, settings = tensor_files.load(path, "generator")
    if settings.get("tokens") != tokenizer.fingerprint():
        raise SataError(
            f"The generator in {path.parent} is for other tokens: "
            "train it again with `sata train --stage generator`."
        )
    texts = [key.removeprefix(_PROMPT) for key in tensors if key.startswith(_PROMPT)]
    prompts = {text: tensors.pop(_PROMPT + text) for text in texts}
    generator = Generator(
        Vocabulary(**json.loads(settings["vocabulary"])), len(tokenizer.projection)
    )
    generator.load_state_dict(tensors)
    return generator.eval().requires_grad_(False), prompts
