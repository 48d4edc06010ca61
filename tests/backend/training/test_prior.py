"""Learning a prior from a corpus, and scoring what it does."""

import numpy as np
import pytest

from sata_blender.backend.evaluation.acting import evaluate_acting
from sata_blender.backend.network.inference import Network
from sata_blender.backend.network.priors import load_prior, prior_file, teachers_of
from sata_blender.backend.network.weights import save_model
from sata_blender.backend.training.prior import blows
from sata_blender.backend.training.prior.stage import train_prior
from sata_blender.backend.training.settings import Settings
from sata_blender.errors import SataError
from sata_blender.motion.procedural.skeletons import creature
from sata_blender.paths import WEIGHTS
from tests import actions
from tests.support import Y, Z, posed, turn, write_corpus


def toppling(seed):
    skeleton, share = creature(np.random.default_rng(seed), 2), actions.keyed(30, (3, 0), (22, 1))
    return posed(skeleton, {"hips": turn(Y, 90 * share)}, 30, np.outer(share, -0.7 * Z))


@pytest.fixture
def corpus(tmp_path):
    humans = {"attack": actions.punch(), "death": actions.death(), "idle": actions.idle(20)}
    rows = [
        (action, split, clip) for split in ("train", "valid") for action, clip in humans.items()
    ]
    rows += [("death", "train" if seed else "valid", toppling(seed)) for seed in range(5)]
    rows += [("idle", "train", toppling(1).frames(slice(3)).frames(np.zeros(10, int)))]
    return write_corpus(tmp_path, rows)


def test_a_prior_learns_only_what_enough_clips_show_and_is_bound_to_its_weights(
    corpus, monkeypatch
):
    monkeypatch.setattr(blows, "_STEPS", 20)
    out = corpus / "run"
    assert train_prior(Settings(corpus, out, "prior")) == ["fall"]
    network = Network(out, "compact")
    fall = load_prior(network).movements["fall"]
    assert abs(fall.mean[0, -1, -5] - np.pi / 2) < 0.2
    assert not len(fall.variations)
    assert list(load_prior(network).poses) == ["quadruped"]  # the human has only three clips
    assert teachers_of(network).autoencoder is network
    next(network.model.parameters()).data += 0.01
    save_model(network.model, out, "compact", {})
    assert prior_file(out, "compact").exists()
    assert teachers_of(Network(out, "compact")).autoencoder.folder == WEIGHTS


def test_a_corpus_without_creatures_is_refused(tmp_path):
    write_corpus(tmp_path, [("attack", "train", actions.punch())])
    with pytest.raises(SataError, match="needs labelled attacks and creatures"):
        train_prior(Settings(tmp_path, tmp_path / "run", "prior"))


def test_the_evaluation_tells_a_fall_from_a_crouch(corpus, network):
    lines = evaluate_acting(corpus, ["valid"], network, 120).splitlines()
    rows = [line.strip("| ").split(" | ") for line in lines]
    lying = next(row for row in rows if row[0] == "method").index("deaths lying, %")
    raw, product = ([row[lying] for row in rows if row[0] == x] for x in ("raw network", "product"))
    assert (raw[0], product) == ("0", ["100", "100"])
