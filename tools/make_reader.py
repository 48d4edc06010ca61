"""Train the joint role classifier. Run it as `python -m tools.make_reader`."""

import random

import torch
from torch.nn import functional
from tqdm import trange

from sata_blender.backend.text import t5
from sata_blender.backend.text.role_classifier import ANSWERS, RoleClassifier
from sata_blender.motion.core.roles import CENTRE, Role, sentence, vocabulary
from sata_blender.paths import WEIGHTS

from .phrases import draw

SENTENCES, STEPS, BATCH = 12_000, 3_000, 48


def examples() -> dict[str, Role]:
    rng = random.Random(0)
    built_in = {
        sentence(role): role._replace(
            part=role.part.replace("whole", ""), side=role.side.replace(CENTRE, "")
        )
        for role in vocabulary()
    }
    return dict(draw(rng) for _ in range(SENTENCES)) | built_in


def train(tokens: list[torch.Tensor], roles: list[Role]) -> RoleClassifier:
    torch.manual_seed(0)
    answers = torch.tensor([list(map(tuple.index, ANSWERS, role)) for role in roles])
    classifier = RoleClassifier()
    optimiser = torch.optim.AdamW(classifier.parameters(), weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 2e-3, total_steps=STEPS)
    for _ in trange(STEPS, desc="Training", disable=None):
        rows = torch.randint(len(tokens), (BATCH,))
        optimiser.zero_grad()
        losses = [
            functional.cross_entropy(logits, answers[rows, field], label_smoothing=0.05)
            for field, logits in enumerate(classifier([tokens[row] for row in rows]))
        ]
        torch.stack(losses).sum().backward()
        optimiser.step()
        schedule.step()
    return classifier.eval()


def main() -> None:
    taught = examples()
    tokens = t5.T5(t5.find(online=True)).embed(list(taught))
    train(tokens, list(taught.values())).save(WEIGHTS)


if __name__ == "__main__":
    main()
