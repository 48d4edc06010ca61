"""T5's tokens for free text. They are kept on disk, so each sentence costs T5 once."""

import hashlib
import os
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from torch import Tensor

from ...errors import SataError
from ..network import tensor_files

if TYPE_CHECKING:
    from .t5 import T5


@dataclass(frozen=True)
class Embedder:
    folder: Path | None = None  # holds T5; without one, it is Hugging Face's
    online: bool = True
    cache: Path | None = None
    progress: Callable[[float], None] = lambda _: None  # follows T5's download

    def __call__(self, sentences: Sequence[str]) -> dict[str, Tensor]:
        """Each sentence's tokens [n, 768], in float16."""
        embedded = {text: self._cached(text) for text in sentences}
        if new := [text for text, tokens in embedded.items() if tokens is None]:
            from .t5 import find

            encoder = _t5(self.folder or find(online=self.online, progress=self.progress))
            for text, tokens in zip(new, encoder.embed(new), strict=True):
                embedded[text] = tokens.half()
                if self.cache:
                    self.cache.mkdir(parents=True, exist_ok=True)
                    tensors = {"tokens": tokens.half()}
                    tensor_files.save(self.cache / _file_name(text), "embedding", tensors, {})
        return {text: tokens for text, tokens in embedded.items() if tokens is not None}

    def _cached(self, text: str) -> Tensor | None:
        if not self.cache:
            return None
        try:
            return tensor_files.load(self.cache / _file_name(text), "embedding")[0]["tokens"]
        except SataError:
            return None


def console_embedder(cache: Path | None = None) -> Embedder:
    """For the command line, where the environment may name a copy of T5."""
    folder = Path(named) if (named := os.environ.get("SATA_T5")) else None
    return Embedder(folder, online=True, cache=cache, progress=lambda _: _say_fetching())


@cache
def _say_fetching() -> None:
    print("New words need T5, which is downloaded once (0.9 GB).", file=sys.stderr)


@lru_cache(maxsize=1)
def _t5(folder: Path) -> "T5":
    from .t5 import T5  # transformers takes seconds to import

    return T5(folder)


forget_t5 = _t5.cache_clear


def _file_name(text: str) -> str:
    return f"{hashlib.sha256(text.encode()).hexdigest()[:24]}.safetensors"
