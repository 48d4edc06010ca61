"""Styles. These runs stop after a count of steps, so that no test depends on the clock."""

import shutil

import numpy as np
import pytest
import torch

from sata_blender.backend import styles
from sata_blender.backend.network.weights import fingerprint, model_files
from sata_blender.backend.retargeter import Retargeter
from sata_blender.backend.styles import fine_tuning
from sata_blender.backend.styles.dataset import StyleDataset
from sata_blender.backend.styles.style import Style
from sata_blender.errors import SataError
from sata_blender.motion.body.rig import Rig
from sata_blender.motion.core.arrays import length
from sata_blender.motion.core.options import Options
from sata_blender.motion.core.take import Take
from sata_blender.motion.files import bvh
from sata_blender.motion.files.corpus import RigFile
from sata_blender.motion.procedural.skeletons import dog, human
from sata_blender.paths import WEIGHTS
from tests.support import SHARED, Z, at, degrees, direction, needs_shared, planted, sata, walk


def prowl():
    """Crouched, with the tail high and the head low."""
    return walk(dog(), cycles=1, tail_pitch=1.0, neck_pitch=0.8, pair_lag=0.25, crouch=0.25)


def after_steps(count):
    return lambda state: len(state.losses) >= count


@pytest.fixture(scope="module")
def learned(network, tmp_path_factory):
    path, before = (
        tmp_path_factory.mktemp("styles") / "prowl.safetensors",
        fingerprint(network.model),
    )
    found = styles.learn([prowl()], network, 1e6, path, after_steps(90))
    assert fingerprint(network.model) == before
    return path, found


def moved(network, style, clip):
    retargeter = Retargeter(network, Options(style=style))
    return retargeter.run(Take("Clip", clip, 1, len(clip)), Rig.of(dog())).clip


def test_one_clip_lowers_the_held_back_error_and_makes_a_small_file(network, learned):
    path, found = learned
    assert found.after < 0.8 * found.before
    assert path.stat().st_size < 0.7 * sum(
        each.stat().st_size for each in model_files(WEIGHTS, network.name)
    )


def test_a_human_walk_takes_on_the_carriage_and_keeps_its_timing_and_path(network, learned):
    source = walk(human(thigh=0.4), cycles=3, frames=36, step=0.8)
    plain, styled = (moved(network, style, source) for style in (None, learned[0]))
    for start, end in (("tail1", "tail4"), ("neck1", "head")):
        own, before, after = (
            degrees(direction(c, start, end), Z).mean() for c in (prowl(), plain, styled)
        )
        print(f"{start} from upright: own {own:.0f}, plain {before:.0f}, styled {after:.0f}")
        assert abs(after - own) < 0.4 * abs(before - own)
    own, before, after = (at(c, "hips")[:, 2].mean() for c in (prowl(), plain, styled))
    assert abs(after - own) < 0.4 * abs(before - own)
    assert length((at(styled, "hips") - at(plain, "hips"))[:, :2]).max() < 0.05
    down = [planted(at(c, "foot.L"), 1.0, at(c, "foot.L")[:, 2].min()) for c in (plain, styled)]
    assert np.mean(down[0] == down[1]) > 0.8


@needs_shared
def test_a_keyed_gait_with_uneven_stands_counts_as_a_walk():
    sneak = RigFile(SHARED / "corpus" / "mesh2motion" / "fox.npz").clip("Sneak")
    assert StyleDataset([sneak], None, np.random.default_rng(0)).walk


def test_held_back_frames_never_reach_the_lessons():
    dataset = StyleDataset([prowl()], None, np.random.default_rng(0))
    asked, seen = dataset.validation.rotations[:, 2], dataset.own.poses.rotations
    assert length(asked[:, None] - seen).max(axis=-1).min() > 1e-3


def test_a_run_that_makes_it_worse_keeps_the_base(network, tmp_path, monkeypatch):
    monkeypatch.setattr(fine_tuning, "_RATE", 1.0)
    with pytest.raises(SataError, match=r"cm before, .* That is no better"):
        styles.learn([walk(cycles=1)], network, 1e6, tmp_path / "style", after_steps(3))
    assert not list(tmp_path.iterdir())


def test_a_style_refits_itself_once_for_other_weights(network, learned, tmp_path, monkeypatch):
    path, runs = shutil.copy(learned[0], tmp_path / "style.safetensors"), []
    later = network.changed_by({"decoder.head.bias": torch.full((11,), 0.02)})

    def fit(clips, base, seconds, _):
        runs.append(seconds)
        return fine_tuning.fit(clips, base, 1e6, after_steps(15))

    monkeypatch.setattr(styles, "fit", fit)
    first, second = (moved(later, path, walk(cycles=1)) for _ in range(2))
    assert len(runs) == 1
    assert runs[0] < 1e4
    assert list(Style.load(path).fits) == [fingerprint(each.model) for each in (network, later)]
    assert np.allclose(first.positions, second.positions, atol=2e-3)
    assert length(first.positions - moved(later, None, walk(cycles=1)).positions).max() > 0.03


def test_a_read_only_style_is_fitted_once_and_left_as_it_is(
    network, learned, tmp_path, monkeypatch
):
    path, runs = shutil.copy(learned[0], tmp_path / "style.safetensors"), []
    path.chmod(0o444)
    later = network.changed_by({"decoder.head.bias": torch.full((11,), 0.03)})
    changes = Style.load(path).fits[fingerprint(network.model)]
    monkeypatch.setattr(
        styles, "fit", lambda *_: runs.append(1) or fine_tuning.Fit(2, 1, changes=changes)
    )
    for _ in range(2):
        moved(later, path, walk(cycles=1))
    assert len(runs) == 1
    assert path.read_bytes() == learned[0].read_bytes()


def test_a_style_still_works_on_weights_that_it_cannot_improve(
    network, learned, tmp_path, monkeypatch
):
    path = shutil.copy(learned[0], tmp_path / "style.safetensors")
    later = network.changed_by({"decoder.head.bias": torch.full((11,), 0.04)})
    runs = []
    monkeypatch.setattr(styles, "fit", lambda *_: runs.append(1) or fine_tuning.Fit(1, 2))
    for _ in range(2):
        assert fingerprint(styles.styled(later, path, [], print).model) == fingerprint(later.model)
    assert len(runs) == 1
    assert Style.load(path).fits[fingerprint(network.model)]


@pytest.mark.parametrize(
    "damage", [lambda b: b[: len(b) // 2], lambda b: b[:-9] + b"x" * 9, lambda _: b""]
)
def test_a_damaged_style_is_refused(network, learned, tmp_path, damage):
    (path := tmp_path / "style.safetensors").write_bytes(damage(learned[0].read_bytes()))
    with pytest.raises(SataError, match=r"The style style\.safetensors in .* is damaged"):
        moved(network, path, walk(cycles=1))


def test_the_command_line(files, learned):
    walking, trotting = (files / "clips" / f"{name}.bvh" for name in ("walk", "trot"))
    assert "a style is for one rig" in sata("finetune", walking, trotting, "-o", files / "s").stderr
    done = sata("finetune", trotting, "-o", files / "s", "--minutes", 0.02)
    assert "cm before" in done.stdout + done.stderr
    assert (files / "s").exists() == (done.returncode == 0)
    sata("retarget", walking, trotting, "-o", files / "out.bvh", "--style", learned[0])
    assert degrees(direction(bvh.read(files / "out.bvh").clip(), "tail1", "tail4"), Z).mean() < 70
