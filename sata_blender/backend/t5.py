"""The frozen T5 encoder that turns a sentence into a vector."""

from collections.abc import Sequence

import torch
from torch import Tensor
from tqdm import tqdm
from transformers import AutoTokenizer, T5EncoderModel

T5_NAME = "google-t5/t5-base"
BATCH = 64


@torch.inference_mode()
def embed(sentences: Sequence[str]) -> Tensor:
    """The mean over each sentence's tokens [S, 768]. Downloads T5 the first time."""
    tokenizer = AutoTokenizer.from_pretrained(T5_NAME)
    encoder = T5EncoderModel.from_pretrained(T5_NAME, use_safetensors=True)
    vectors = torch.empty(len(sentences), encoder.config.d_model)
    by_length = torch.tensor([len(sentence) for sentence in sentences]).argsort()
    for rows in tqdm(by_length.split(BATCH), desc="T5", disable=None):
        tokens = tokenizer([sentences[row] for row in rows], padding=True, return_tensors="pt")
        mask = tokens.attention_mask[..., None]
        vectors[rows] = (encoder(**tokens).last_hidden_state * mask).sum(1) / mask.sum(1)
    return vectors
