import tomllib

import numpy as np
import pytest
import torch

from sata_blender.backend.evaluation.anatomy import HELD_OUT, verdicts
from sata_blender.backend.training.labeller.families import FAMILIES, read_families
from sata_blender.backend.training.labeller.model import Labeller
from sata_blender.backend.training.labeller.training import draw_pool, fit, load, padded, save
from sata_blender.motion.anatomy import labeller
from tests.support import SHARED, needs_shared


@pytest.fixture(scope="module")
def pool():
    return draw_pool([], 64)


def opinions_of(weights, example):
    return labeller.run(weights, example.features.astype("f4"), example.relations / np.float32(255))


def test_numpy_gives_what_torch_does(pool):
    torch.manual_seed(0)
    model = Labeller(pool[0].features.shape[1])
    logits = model(*padded(pool[:3], torch.device("cpu"))[:3])
    weights = {name: value[None] for name, value in model.arrays().items()}
    for row, example in enumerate(pool[:3]):
        for ours, theirs in zip(opinions_of(weights, example), logits, strict=True):
            expected = theirs[row].softmax(dim=-1).detach().numpy()
            assert np.allclose(ours[0], expected[: len(ours[0])], atol=1e-4)


def test_training_learns_and_its_file_loads(pool, tmp_path):
    few = sorted(pool, key=lambda example: len(example.kinds))[:8]
    save([fit(few, 60, seed=0)], tmp_path / "labeller.npz")
    weights = {k: v.astype("f4") for k, v in np.load(tmp_path / "labeller.npz").items()}
    upright = [example for example in few if not example.turn]
    right = [opinions_of(weights, each).kinds[0].argmax(axis=1) == each.kinds for each in upright]
    assert np.concatenate(right).mean() > 0.9


def test_training_goes_on_from_a_file(pool):
    start = load(labeller.FILE, member=1)
    for name, value in fit(pool, 0, seed=0, start=start).items():
        assert np.allclose(value, start[name], atol=1e-6)


def test_no_held_out_rig_is_trained_on():
    held, trained = (
        {
            rig
            for entry in tomllib.loads(file.read_text("utf-8"))["family"]
            for rig in entry["rigs"].split()
        }
        for file in (HELD_OUT, FAMILIES)
    )
    assert len(held) >= 40
    assert held.isdisjoint(trained)


@needs_shared
@pytest.mark.parametrize("names", [True, False], ids=["named", "nameless"])
def test_the_families_that_it_was_developed_on_stay_right(names):
    """The held-out ones are for `sata eval --anatomy`, so that nothing is tuned on them."""
    found = list(verdicts(read_families(SHARED / "corpus"), names=names, mess=False))
    assert (
        np.average([not each.fault for each in found], weights=[each.weight for each in found])
        > 0.96
    )
