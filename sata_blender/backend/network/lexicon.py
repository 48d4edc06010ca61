"""Whitened T5 embeddings of the built-in sentences, which ship with the weights."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from torch import Tensor

from ...motion.core.roles import Role, sentence
from . import tensor_files

TEXT_WIDTH = 48
LEXICON_FILE = "lexicon.safetensors"


@dataclass(frozen=True, eq=False)
class Lexicon:
    sentences: Sequence[str]
    embeddings: Tensor  # [S, wordings, TEXT_WIDTH]; wording 0 is the sentence itself
    centre: Tensor  # [768]
    whitening: Tensor  # [768, TEXT_WIDTH]; an embedding is (T5's vector - centre) @ whitening

    @classmethod
    def load(cls, folder: Path) -> "Lexicon":
        tensors, settings = tensor_files.load(folder / LEXICON_FILE, "lexicon")
        return cls(json.loads(settings["sentences"]), **{k: v.float() for k, v in tensors.items()})

    def save(self, folder: Path) -> None:
        tensors = {
            "embeddings": self.embeddings.half(),
            "centre": self.centre,
            "whitening": self.whitening,
        }
        settings = {"sentences": json.dumps(self.sentences)}
        tensor_files.save(folder / LEXICON_FILE, "lexicon", tensors, settings)

    def rows(self, roles: Sequence[Role]) -> list[int]:
        return [self._row_of[sentence(role)] for role in roles]

    def embed(self, roles: Sequence[Role]) -> Tensor:
        return self.embeddings[self.rows(roles), 0]

    @cached_property
    def _row_of(self) -> dict[str, int]:
        return {text: row for row, text in enumerate(self.sentences)}
