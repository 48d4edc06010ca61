"""Getting the product onto a machine: the zip with its wheels in a real Blender, and pip."""

import json
import os
import shutil
import subprocess
import sys
import zipfile

import pytest

from sata_blender.motion.files import bvh
from sata_blender.paths import PACKAGE
from tests.file_host import NAME, WORKS, hosting, pinned, wheel
from tests.nvidia import posing_as
from tests.support import sata
from tools import pack
from tools.blenders import ROOT, find_blender, fresh_profile, run_python

CLICK = """
import bpy, json, sys
bpy.ops.preferences.addon_enable(module="bl_ext.user_default.sata_blender")
is_light = "numpy" not in sys.modules
for name in ("clips/walk", "clips/trot"):
    bpy.ops.import_anim.bvh(filepath={folder!r} + f"/{{name}}.bvh")
bpy.context.scene.sata.source = bpy.data.objects["walk"]
bpy.ops.sata.retarget()
bpy.context.scene.sata.generate.prompt, bpy.context.scene.sata.generate.takes = "jump", 1
bpy.ops.sata.generate()
print("FACTS", json.dumps([bpy.data.actions.keys(), is_light, "torch" in sys.modules]))
"""


ENABLE_GPU = """
import bpy, json, os
bpy.ops.preferences.addon_enable(module="bl_ext.user_default.sata_blender")
from bl_ext.user_default.sata_blender import paths
from bl_ext.user_default.sata_blender.operators.settings import backend
os.environ["PATH"] = {path!r}
bpy.context.preferences.system.use_online_access, seen = True, []
for pins in {attempts!r}:
    paths.CUDA_PINS.write_text(json.dumps({{"cu128": pins}}))
    try:
        bpy.ops.sata.gpu_enable()
    except RuntimeError as error:
        assert "arrived damaged" in str(error), error
    seen.append(any("gpu-" in part for part in backend(bpy.context).command()))
bpy.ops.sata.gpu_remove()
assert (seen, backend(bpy.context).cuda) == ([False, True], None), seen
"""


def in_own_mounts(script, *options):
    """The start of a command that runs after `script`, in namespaces that end with it."""
    start = ["unshare", "--mount", *options]
    if not shutil.which("unshare") or subprocess.run([*start, "true"], check=False).returncode:
        pytest.skip("this user may not make namespaces")
    return [*start, "sh", "-ec", f'{script}; exec "$@"', "sh"]


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    if (build := pack.build_for(find_blender())).carries_cuda:
        pytest.skip("without PyTorch's own index, this platform's zip takes gigabytes")
    return pack.build_full(build, tmp_path_factory.mktemp("zip"))


def test_an_upgrade_works_offline_and_read_only_in_two_blenders_at_once(archive, files):
    """Kind 15 of the faults, over what an earlier release has left."""
    blender, profile = find_blender(), files / "Zoë 山田"
    env = os.environ | {"BLENDER_USER_RESOURCES": str(profile), "SATA_PYTHON": ""}
    env["HF_HOME"] = str(files / "no-models")
    with zipfile.ZipFile(older := files / "older.zip", "w") as old:
        manifest = (pack.PACKAGE / pack.MANIFEST).read_text()
        old.writestr(pack.MANIFEST, manifest.replace('\nversion = "', '\nversion = "0.0.1-'))
        for name in ("__init__.py", "retired.py", "wheels/torch-1.0-py3-none-any.whl"):
            old.writestr(name, "")
    home = profile / "extensions" / ".user" / "user_default" / "sata_blender"
    for name in ("0123abcd", "embeddings"):
        (home / name).mkdir(parents=True)
    for each in (older, archive):
        command = [blender, "--command", "extension", "install-file", "-r", "user_default", each]
        subprocess.run(command, env=env, check=True)
    installed = profile / "extensions" / "user_default" / "sata_blender"
    assert not (installed / "retired.py").exists()
    start = in_own_mounts(f'mount --bind -o ro "{installed}" "{installed}"', "--net")
    command = [blender, "-b", "--factory-startup", "--python-expr", CLICK.format(folder=str(files))]
    both = [
        subprocess.Popen([*start, *command], env=env, stdout=subprocess.PIPE, text=True)
        for _ in "ab"
    ]
    for printed in [each.communicate()[0] for each in both]:
        facts = json.loads(printed.partition("FACTS")[2].partition("\n")[0] or "null")
        assert facts == [["Jump #0 on trot", "trot", "walk", "walk on trot"], True, False], printed
    left = {each.name for each in home.iterdir()}
    assert len(left) == 2
    assert left & {"0123abcd", "embeddings"} == {"embeddings"}
    shutil.rmtree(profile)


def test_enable_gpu_fails_and_succeeds_and_the_processor_keeps_working(archive, files):
    blender = find_blender()
    with fresh_profile(blender, archive, "") as env, hosting({NAME: wheel(WORKS)}) as host:
        (right,) = pinned(host)
        attempts = [[right | {"sha256": "0" * 64}], [right]]
        code = ENABLE_GPU.format(path=posing_as(files), attempts=attempts) + CLICK.format(
            folder=str(files)
        )
        assert run_python(blender, code, env) == 0


def test_a_full_disk_is_named_and_leaves_nothing_half_unpacked(tmp_path):
    shutil.copytree(PACKAGE / "worker", tmp_path / "worker")
    for name in ("__init__.py", "saving.py", "errors.py"):
        shutil.copy(PACKAGE / name, tmp_path)
    (tmp_path / "wheels").mkdir()
    (home := tmp_path / "home").mkdir()
    with zipfile.ZipFile(tmp_path / "wheels" / "big.whl", "w") as big:
        big.writestr("big/data", bytes(2_000_000))
    script = tmp_path / "worker" / "launch.py"
    start = in_own_mounts(f'mount -t tmpfs -o size=1m tmpfs "{home}"')
    then_list = ["sh", "-c", '"$0" -I -S "$1" "$2"; ls -A "$2"', sys.executable, script, home]
    done = subprocess.run([*start, *then_list], capture_output=True, text=True, check=False)
    assert done.stderr == f"PyTorch needs about 1 GB in {home}, and the disk is full\n"
    assert not done.stdout


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_pip_gives_a_working_command_and_api_outside_the_checkout(files, way, monkeypatch):
    def run(*command):
        subprocess.run(list(map(str, command)), cwd=copy, check=True, capture_output=True)

    copy, site, pip = files / "copy", files / "site", [sys.executable, "-m", "pip"]
    shutil.copytree(ROOT / "sata_blender", copy / "sata_blender")
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, copy)
    if way == "git":
        run("git", "init")
        run("git", "add", ".")
        run(
            "git",
            "-c",
            "user.name=Test",
            "-c",
            "user.email=test@example.org",
            "commit",
            "-m",
            "All",
        )
    else:
        run(*pip, "wheel", "--no-deps", ".")
    wanted = f"git+{copy.as_uri()}" if way == "git" else next(copy.glob("*.whl"))
    run(*pip, "install", "--no-deps", "--target", site, wanted)
    shipped = {p.relative_to(site) for p in site.glob("sata_blender/**/*.*")}
    for pattern in ("**/*.py", "**/*.toml", "weights/*"):
        assert {p.relative_to(ROOT) for p in ROOT.glob(f"sata_blender/{pattern}")} <= shipped
    monkeypatch.chdir(files)
    monkeypatch.setenv("PYTHONPATH", str(site))
    command = [shutil.which("sata", path=site / "bin")]
    done = sata("retarget", "clips/walk.bvh", "tall.bvh", "-o", "out.bvh", command=command)
    assert len(bvh.read(files / "out.bvh").values) == 65, done.stderr
    script = f"""
from sata_blender import api
assert api.__file__.startswith({str(site)!r})
api.retarget("clips/walk.bvh", "tall.bvh").save("api.bvh")
"""
    subprocess.run([sys.executable, "-c", script], check=True)
    assert (files / "api.bvh").read_bytes() == (files / "out.bvh").read_bytes()
