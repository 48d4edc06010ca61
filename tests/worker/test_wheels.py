"""Which wheels each zip carries and names, with PyPI alone and with PyTorch's own index."""

import hashlib
import json
import zipfile
from dataclasses import replace

import pytest

from tests.file_host import WORKS, hosting, wheel
from tools import pack, wheels
from tools.wheels import PLATFORMS, PYTHONS, Build


@pytest.fixture
def index(monkeypatch):
    """PyTorch's own, with no wheel at first."""
    wheels._torch_wheels.cache_clear()
    with hosting({}) as host:
        monkeypatch.setattr(wheels, "_TORCH_INDEX", host.url)
        yield host
    wheels._torch_wheels.cache_clear()


@pytest.mark.usefixtures("index")
@pytest.mark.parametrize("python", PYTHONS)
@pytest.mark.parametrize("platform", PLATFORMS)
def test_pypi_alone_has_a_locked_wheel_of_everything_for_every_zip(platform, python):
    build = Build(platform, python)
    names = [each.filename for each in build.bundled_wheels()]
    (torch,) = (name for name in names if name.startswith("torch-"))
    assert f"cp{python.replace('.', '')}" in torch
    assert any(name.startswith("nvidia") for name in names) == (platform == "linux-x64")
    assert any(name.startswith("msvc_runtime") for name in names) == (platform == "windows-x64")
    assert bool(build.cuda_pins()) == platform.endswith("x64")


def test_a_windows_zip_builds_from_pypi_alone_and_fits_its_paths(index, tmp_path):
    with zipfile.ZipFile(pack.build_full(Build("windows-x64", "3.13"), tmp_path)) as archive:
        pins = json.loads(archive.read("wheels/cuda.json"))
    name = "torch-2.10.0+cu126-cp313-cp313-win_amd64.whl"
    assert pins["cu126"] == [{"name": name, "url": f"{index.url}/cu126/torch/"}]


@pytest.mark.parametrize("gives_hashes", [True, False])
def test_pytorchs_index_pins_what_it_has_a_hash_for(index, gives_hashes):
    name, content = "torch-2.10.0+cu128-cp311-cp311-win_amd64.whl", wheel(WORKS)
    index.files[name], index.gives_hashes = content, gives_hashes
    (pin,) = Build("windows-x64", "3.11").cuda_pins()["cu128"]
    assert pin["name"] == name
    assert pin.get("sha256") == (hashlib.sha256(content).hexdigest() if gives_hashes else None)


def test_linux_takes_the_small_build_where_it_can(index):
    index.files[name := "torch-2.10.0+cpu-cp311-cp311-manylinux_2_28_x86_64.whl"] = wheel(WORKS)
    names = [each.filename for each in Build("linux-x64", "3.11").bundled_wheels()]
    assert [each for each in names if each.startswith(("torch-", "nvidia"))] == [name]


def test_a_mirror_without_hashes_is_checked_against_the_lock(monkeypatch, tmp_path):
    build, listed = Build("windows-x64", "3.11"), wheels._wheels_of
    (wanted,) = (each for each in build._locked("wheels.lock") if each.name == "roma")
    right = build._from_pypi(wanted)
    monkeypatch.setattr(wheels, "CACHE", tmp_path)
    monkeypatch.setattr(
        wheels, "_wheels_of", lambda *a: [replace(w, digests={}) for w in listed(*a)]
    )
    assert build._from_pypi(wanted).digests["sha256"] == right.digests["sha256"]
    (tmp_path / right.filename).write_bytes(b"another file")
    with pytest.raises(SystemExit, match="No locked wheel of roma"):
        build._from_pypi(wanted)


def test_a_path_that_is_too_long_for_windows_is_found(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "long.whl", "w") as long:
        for name in ("a/short.py", f"a/{'b' * 115}.py", f"a/{'c' * 200}.h"):
            long.writestr(name, "")
    (found,) = pack.too_long_for_windows([path])
    assert found.endswith(".pyc")
