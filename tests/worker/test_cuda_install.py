""" "Enable GPU", against a loopback server."""

import json
import shutil
from dataclasses import replace

import pytest

from sata_blender.errors import SataError
from sata_blender.scene.jobs import gpu
from sata_blender.worker.cuda_install import Pin, install
from tests.file_host import NAME, WORKS, hosting, pinned, wheel
from tests.nvidia import posing_as


@pytest.fixture
def host():
    with hosting({NAME: wheel(WORKS)}) as running:
        yield running


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "Zoë" / "gpu-1234"


def pins(host):
    return [Pin(**fields) for fields in pinned(host)]


def unwatched(*_):
    pass


def test_it_shows_its_size_and_replaces_an_earlier_releases_folder(host, folder):
    folder.with_name("gpu-0000").mkdir(parents=True)
    seen = []
    install(pins(host), folder, lambda *state: seen.append(state))
    assert list(folder.parent.iterdir()) == [folder]
    assert (folder / "torch" / "__init__.py").read_text() == WORKS
    assert [done for done, _ in seen] == sorted(done for done, _ in seen)
    assert "1 of 2 MB" in [label for _, label in seen]


@pytest.mark.parametrize("resumes", [True, False])
def test_a_broken_download_carries_on(host, folder, resumes):
    host.cut_at = 1_200_000
    with pytest.raises(SataError, match="broke off"):
        install(pins(host), folder, unwatched)
    assert not folder.exists()
    host.cut_at, host.resumes = None, resumes
    install(pins(host), folder, unwatched)
    assert (host.asked[-1][1] > 1_000_000) == resumes
    assert folder.is_dir()


@pytest.mark.parametrize("moment", [0.3, 0.95])
def test_a_cancel_installs_nothing_and_keeps_what_has_arrived(host, folder, moment):
    def cancel(done, _):
        if done > moment:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        install(pins(host), folder, cancel)
    assert [each.name for each in folder.parent.iterdir()] == ["downloads"]
    install(pins(host), folder, unwatched)
    assert [first for _, first in host.asked].count(0) == 1


def test_a_wrong_hash_a_missing_file_and_a_full_disk(host, folder):
    (pin,) = pins(host)
    for wrong, words in (
        (replace(pin, sha256="0" * 64), "arrived damaged"),
        (replace(pin, url=f"{host.url}/gone"), "broke off"),
        (replace(pin, size=shutil.disk_usage(folder.parents[1]).total), "GB free"),
    ):
        with pytest.raises(SataError, match=words):
            install([wrong], folder, unwatched)
        assert not folder.exists()
    install([pin], folder, unwatched)
    assert folder.is_dir()


def test_wheels_that_find_no_gpu_are_not_put_in_place(host, folder):
    host.files[NAME] = wheel("raise RuntimeError('The NVIDIA driver is too old')")
    with pytest.raises(SataError, match=r"driver is too old.*The CPU works as before"):
        install(pins(host), folder, unwatched)
    assert not folder.exists()


@pytest.mark.parametrize("gives_hashes", [True, False])
def test_a_wheel_that_the_zip_could_not_pin_is_looked_up_and_checked(host, folder, gives_hashes):
    unpinned, host.gives_hashes = Pin(NAME, f"{host.url}/cu128/torch/"), gives_hashes

    def spoil(*_):  # after its hash was looked up
        with folder.with_name("downloads").joinpath(NAME).open("r+b") as file:
            file.write(bytes(9))

    with pytest.raises(SataError, match="arrived damaged"):
        install([unpinned], folder, spoil)
    with pytest.raises(SataError, match="no longer has"):
        install([replace(unpinned, name="torch-0.whl")], folder, unwatched)
    install([unpinned], folder, unwatched)
    assert (folder / "torch" / "lib" / "cuda.so").stat().st_size == 2_000_000


@pytest.fixture
def choose(monkeypatch, tmp_path):
    builds = {build: [{"name": build}] for build in ("cu126", "cu128")}
    monkeypatch.setattr(gpu, "CUDA_PINS", tmp_path / "cuda.json")
    gpu.CUDA_PINS.write_text(json.dumps(builds))

    def chosen(**card):
        gpu.nvidia_card.cache_clear()
        monkeypatch.setenv("PATH", posing_as(tmp_path, **card))
        return gpu.cuda_pins()[0]["name"]

    yield chosen
    gpu.nvidia_card.cache_clear()


def test_the_card_chooses_the_build_and_a_refusal_names_the_cause(choose):
    capabilities = ("5.2", "6.1", "7.0", "7.5", "8.9", "12.0")
    assert [choose(capability=each) for each in capabilities] == ["cu126"] * 3 + ["cu128"] * 3
    with pytest.raises(SataError, match="GTX 780 is too old"):
        choose(name="GTX 780", capability="3.5")
    for capability in ("8.6", ""):
        with pytest.raises(SataError, match=r"Update the NVIDIA driver from 472\.12"):
            choose(driver="472.12", capability=capability)
