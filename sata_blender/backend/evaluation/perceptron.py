"""The small classifier that the evaluations train on real clips."""

import numpy as np
import torch
from torch import nn

from ...motion.core.arrays import Floats


class Perceptron:
    def __init__(self, rows: list[Floats], answers: list[str], kinds: list[str]) -> None:
        """Each kind counts the same, however few rows it has."""
        features = torch.tensor(np.array(rows)).float()
        self.kinds, self.centre, self.spread = kinds, features.mean(0), features.std(0) + 0.01
        features = (features - self.centre) / self.spread
        wanted = torch.tensor(list(map(kinds.index, answers)))
        torch.manual_seed(0)
        layers = nn.Linear(features.shape[1], 128), nn.ReLU(), nn.Linear(128, len(kinds))
        self.model = nn.Sequential(nn.Dropout(0.2), *layers)
        optimiser = torch.optim.AdamW(self.model.parameters(), 1e-3, weight_decay=0.1)
        odds = 1 / wanted.bincount()[wanted]
        for _ in range(1500):
            chosen = torch.multinomial(odds, 64, replacement=True)
            optimiser.zero_grad()
            nn.functional.cross_entropy(self.model(features[chosen]), wanted[chosen]).backward()
            optimiser.step()
        self.model.eval()

    def name(self, row: Floats) -> str:
        features = (torch.tensor(row).float() - self.centre) / self.spread
        return self.kinds[int(self.model(features).argmax())]
