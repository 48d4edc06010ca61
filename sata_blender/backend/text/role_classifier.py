"""Reads a role out of T5's tokens, so that any wording reaches the network as its own sentence."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from ...motion.core.roles import CHAINS, ORDINALS, PARTS, SIDES, Role
from ..network import tensor_files

T5_WIDTH = 768
CLASSIFIER_FILE = "role-classifier.safetensors"
# The answers for each field of a Role. The first is "not said"; for the chain, "no part of a body".
ANSWERS: tuple[tuple[str | int, ...], ...] = (
    ("", *CHAINS),
    tuple(part for part in PARTS if part != "whole"),
    ("", *SIDES),
    tuple(range(len(ORDINALS))),
)
_WIDTH = 96


class RoleClassifier(nn.Module):
    """One question for each field, asked by a token that goes before the sentence."""

    def __init__(self) -> None:
        super().__init__()
        self.narrow = nn.Sequential(
            nn.LayerNorm(T5_WIDTH), nn.Dropout(0.3), nn.Linear(T5_WIDTH, _WIDTH)
        )
        self.places = nn.Parameter(torch.zeros(16, _WIDTH))
        self.questions = nn.Parameter(torch.randn(len(ANSWERS), _WIDTH))
        layer = nn.TransformerEncoderLayer(_WIDTH, 4, 2 * _WIDTH, batch_first=True, norm_first=True)
        self.layers = nn.TransformerEncoder(layer, 2, nn.LayerNorm(_WIDTH), False)
        self.heads = nn.ModuleList(nn.Linear(_WIDTH, len(answers)) for answers in ANSWERS)

    @classmethod
    def load(cls, folder: Path) -> "RoleClassifier":
        classifier = cls()
        classifier.load_state_dict(
            tensor_files.load(folder / CLASSIFIER_FILE, "role classifier")[0]
        )
        return classifier.eval()

    def save(self, folder: Path) -> None:
        tensors = {name: tensor.half() for name, tensor in self.state_dict().items()}
        tensor_files.save(folder / CLASSIFIER_FILE, "role classifier", tensors, {})

    def forward(self, sentences: Sequence[Tensor]) -> list[Tensor]:
        """For each field, logits [S, answers], from each sentence's tokens [n, 768]."""
        tokens = self.narrow(pad_sequence(list(sentences), batch_first=True).float())
        places = torch.arange(tokens.shape[1])
        tokens = tokens + self.places[places.clamp(max=len(self.places) - 1)]
        tokens = torch.cat([self.questions.expand(len(tokens), -1, -1), tokens], dim=1)
        lengths = torch.tensor([len(ANSWERS) + len(sentence) for sentence in sentences])
        is_padding = torch.arange(tokens.shape[1]) >= lengths[:, None]
        answered = self.layers(tokens, src_key_padding_mask=is_padding)
        return [head(answered[:, field]) for field, head in enumerate(self.heads)]

    @torch.no_grad()
    def read(self, sentences: Sequence[Tensor]) -> list[Role]:
        """A field that the sentence does not settle is left empty."""
        best = torch.stack([logits.argmax(dim=1) for logits in self(sentences)], dim=1).tolist()
        fields = [[answers[i] for answers, i in zip(ANSWERS, row, strict=True)] for row in best]
        return [Role._make(row) for row in fields]
