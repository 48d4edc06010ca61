"""From free text to roles. Embeddings are kept on disk, so each sentence costs T5 once."""

import hashlib
from collections.abc import Callable, Sequence
from pathlib import Path

from torch import Tensor

from ...errors import SataError
from ...motion.roles import Role
from ...paths import WEIGHTS
from .. import tensor_files
from .reader import Reader


def read_meanings(
    sentences: Sequence[str],
    *,
    folder: Path | None,
    online: bool,
    cache: Path | None = None,
    progress: Callable[[float], None] = lambda _: None,
) -> dict[str, Role]:
    """`folder` holds T5; without one, it is Hugging Face's. `progress` follows its download."""
    embedded = {text: tokens for text in sentences if (tokens := _cached(cache, text)) is not None}
    if new := [text for text in sentences if text not in embedded]:
        from . import t5  # transformers takes seconds to import

        encoder = t5.T5(folder or t5.find(online=online, progress=progress))
        for text, tokens in zip(new, encoder.embed(new), strict=True):
            embedded[text] = tokens
            if cache:
                cache.mkdir(parents=True, exist_ok=True)
                tensor_files.save(_file(cache, text), "embedding", {"tokens": tokens}, {})
    roles = dict(zip(embedded, Reader.load(WEIGHTS).read(list(embedded.values())), strict=True))
    for text, role in roles.items():
        if not role.chain:
            raise SataError(
                f'"{text}" names no part of a body: say what it is, such as "left arm".'
            )
    return roles


def _file(cache: Path, text: str) -> Path:
    return cache / f"{hashlib.sha256(text.encode()).hexdigest()[:24]}.safetensors"


def _cached(cache: Path | None, text: str) -> Tensor | None:
    try:
        return tensor_files.load(_file(cache, text), "embedding")[0]["tokens"] if cache else None
    except SataError:
        return None
