"""The frozen T5 encoder that turns a sentence into vectors."""

from collections.abc import Callable, Sequence
from pathlib import Path

import torch
from safetensors import SafetensorError
from torch import Tensor
from tqdm import tqdm
from transformers import AutoTokenizer, T5EncoderModel
from transformers.utils import logging

from ...errors import SataError
from ..network import huggingface
from .role_classifier import T5_WIDTH

T5_NAME = "google-t5/t5-base"
_FILES = ["config.json", "model.safetensors", "tokenizer.json"]
_BATCH = 64
_MOST_TOKENS = 96


def find(*, online: bool, progress: Callable[[float], None] = lambda _: None) -> Path:
    """T5's folder in Hugging Face's cache. If `online`, it is downloaded where it is missing."""
    if folder := huggingface.cached(T5_NAME, _FILES):
        return folder
    if not online:
        raise SataError(
            "New words need T5, which is not here yet (0.9 GB): allow online access in "
            "Preferences > System > Network, or name a T5 folder in SATA's preferences."
        )
    return huggingface.download(T5_NAME, _FILES, progress)


class T5:
    def __init__(self, folder: Path) -> None:
        if missing := [file for file in _FILES if not (folder / file).is_file()]:
            raise SataError(f"{folder} is no copy of {T5_NAME}: it has no {missing[0]}.")
        logging.set_verbosity_error()  # the file also holds a decoder, which is not wanted
        logging.disable_progress_bar()
        try:
            self.tokenizer = AutoTokenizer.from_pretrained(folder)
            self.encoder = T5EncoderModel.from_pretrained(folder, use_safetensors=True)
        except (OSError, ValueError, RuntimeError, SafetensorError) as error:
            raise SataError(f"The copy of T5 in {folder} is damaged.") from error
        if self.encoder.config.d_model != T5_WIDTH:
            raise SataError(f"{folder} holds another size of T5, and not {T5_NAME}.")

    @torch.no_grad()
    def embed(self, sentences: Sequence[str]) -> list[Tensor]:
        """Each sentence's tokens [n, 768]."""
        embedded = [torch.empty(0)] * len(sentences)
        by_length = torch.tensor([len(sentence) for sentence in sentences]).argsort()
        for rows in tqdm(by_length.split(_BATCH), "T5", disable=len(sentences) < 1000 or None):
            tokens = self.tokenizer(
                [sentences[row] for row in rows],
                padding=True,
                truncation=True,
                max_length=_MOST_TOKENS,
                return_tensors="pt",
            )
            states = self.encoder(**tokens).last_hidden_state.float()
            for row, state, mask in zip(rows, states, tokens.attention_mask, strict=True):
                embedded[row] = state[mask.bool()]
        return embedded
