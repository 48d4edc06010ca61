"""What a released version has stored opens whole. `tests/blender` does the same for a scene."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from sata_blender import api, versions
from sata_blender.backend import styles
from sata_blender.backend.network import sizes, tensor_files
from sata_blender.backend.styles.fine_tuning import fit
from sata_blender.backend.styles.style import Style
from sata_blender.backend.training.loop import train
from sata_blender.backend.training.settings import Settings
from sata_blender.errors import SataError
from sata_blender.motion.core.annotations import Annotation
from sata_blender.motion.core.roles import Role
from sata_blender.motion.files.presets import Preset, read_preset
from sata_blender.motion.procedural.skeletons import dog
from sata_blender.paths import WEIGHTS
from tests.support import RELEASED, walk

HEAD = Annotation("Kopf ü", Role("head", side=""), "gemini", foot=False)


def test_every_earlier_version_has_its_migration():
    steps = {(kind, n) for kind, last in versions.VERSIONS.items() for n in range(1, last)}
    assert set(versions._MIGRATIONS) == steps


def test_a_preset():
    arm = Annotation("left arm", Role("arm", side="left"), limit=45)
    assert read_preset(RELEASED / "preset.json") == Preset({"tail1": arm, "head": HEAD})


def test_a_style_opens_whole_and_works_and_is_saved_anew(files, monkeypatch):
    old = Style.load(RELEASED / "style.safetensors")
    old.save(files / "new.safetensors")
    expected = walk(dog(), cycles=1, tail_pitch=1.0).frames(slice(17))
    for style in (old, Style.load(files / "new.safetensors")):
        (clip,), (changes,) = style.clips, style.fits.values()
        skeleton = clip.skeleton
        assert (style.seconds, clip.fps, skeleton.floor) == (1.5, 30, 0)
        assert (skeleton.names, skeleton.annotations) == (dog().names, {"head": HEAD})
        assert np.allclose(clip.positions, expected.positions, atol=1e-5)
        assert changes["decoder.head.bias"].tolist() == [0.03125] * 11
    style, asked = shutil.copy(RELEASED / "style.safetensors", files), []

    def for_ten_steps(clips, base, seconds, _):  # so that the clock decides nothing
        asked.append(seconds)
        return fit(clips, base, 1e6, lambda state: len(state.losses) >= 10)

    monkeypatch.setattr(styles, "fit", for_ten_steps)
    plain, styled = (
        api.retarget(files / "clips/walk.bvh", files / "clips/trot.bvh", api.Options(True, style=s))
        for s in (None, style)
    )
    # It is fitted again to these weights, for its own second and a half, and keeps its first fit.
    assert asked == [1.5]
    assert np.abs(plain.clip.positions - styled.clip.positions).max() > 1e-4
    first, _ = Style.load(Path(style)).fits
    assert [first] == list(old.fits)


def test_weights_retarget_and_a_checkpoint_carries_on(files, monkeypatch):
    run = shutil.copytree(RELEASED, files / "run")
    shutil.copy(WEIGHTS / "lexicon.safetensors", run)
    result = api.retarget(files / "clips/walk.bvh", files / "tall.bvh", api.Options(weights=run))
    assert np.isfinite(result.clip.positions).all()
    tiny = replace(sizes.SIZES["compact"], width=8, hidden=8, heads=2, blocks=1, latent=8)
    monkeypatch.setitem(sizes.SIZES, "compact", tiny)
    assert train(Settings(files / "clips", run, steps=4, batch=2, invented=1, recipe="paper")) == 4
    assert [json.loads(line)["step"] for line in (run / "log.jsonl").open()] == [4]
    before, after = (
        load_file(folder / "compact-encoder.safetensors") for folder in (RELEASED, run)
    )
    assert all(torch.allclose(before[name], after[name], atol=0.01) for name in before)


@pytest.mark.parametrize(("kind", "prefix"), [("generator", ""), ("checkpoint", "model/")])
def test_a_generators_layers_had_other_names(kind, prefix):
    content = {f"{prefix}listener.a": 1, f"{prefix}spelled.b": 2, "prompt/listener.": 3}, {}
    tensors, _ = versions.upgraded(kind, 1, content, "It")
    assert list(tensors) == [
        f"{prefix}prompt_encoder.a",
        f"{prefix}dequantized.b",
        "prompt/listener.",
    ]


def test_a_file_of_a_later_release_says_so_whatever_the_other_formats_versions(
    tmp_path, monkeypatch
):
    with monkeypatch.context() as later:
        later.setitem(versions.VERSIONS, "checkpoint", 99)
        for kind in ("checkpoint", "encoder"):
            tensor_files.save(tmp_path / kind, kind, {"a": torch.ones(1)}, {})
    assert tensor_files.load(tmp_path / "encoder", "encoder")[0]["a"] == 1
    with pytest.raises(SataError, match="needs a later release"):
        tensor_files.load(tmp_path / "checkpoint", "checkpoint")
