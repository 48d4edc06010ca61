"""The worker as a process: how it starts, how it fails, and what it holds on to."""

import io
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest
import torch

from sata_blender import saving
from sata_blender.backend.network import tensor_files
from sata_blender.errors import JobLostError
from sata_blender.paths import PACKAGE
from sata_blender.scene.jobs import client
from sata_blender.wire import Message
from sata_blender.worker import server
from tests.file_host import hosting


def finish(job):
    with pytest.raises(StopIteration) as ended:  # noqa: PT012
        while True:
            next(job)
    return ended.value.value


def launcher(folder, server):
    """The real one, with other code in the server's place."""
    (folder / "worker").mkdir()
    (folder / "__init__.py").touch()
    (folder / "worker" / "server.py").write_text(server)
    return shutil.copy(PACKAGE / "worker" / "launch.py", folder / "worker")


def test_no_library_meets_the_pipe_on_standard_input(tmp_path):
    server = "import os\ndef serve(a, b): b.write(os.read(0, 9) + b'|' + a.read()); b.flush()"
    command = [sys.executable, launcher(tmp_path, server)]
    assert subprocess.check_output(command, input=b"a\r\n\x1ajob") == b"|a\r\n\x1ajob"


def test_a_worker_that_cannot_start_says_all_of_why(tmp_path, monkeypatch):
    launcher(tmp_path, "print('No C++ runtime.', flush=True)\nraise OSError('c10.dll\\nor others')")
    monkeypatch.setattr(client, "PACKAGE", tmp_path)
    worker = client.Worker(client.Backend(sys.executable))
    with pytest.raises(JobLostError, match=r"\(No C\+\+ runtime\. OSError: c10\.dll or others\)"):
        finish(worker.run(Message("warm up")))


def test_a_cancelled_download_frees_the_worker_and_can_be_tried_again(tmp_path, monkeypatch):
    names = ["compact-encoder", "compact-decoder", "lexicon"]
    files = {
        f"{n}.safetensors": (PACKAGE / "weights" / f"{n}.safetensors").read_bytes() for n in names
    }
    files["compact-tokens.safetensors"] = bytes(100_000_000)
    with hosting(files) as host:
        monkeypatch.setenv("HF_ENDPOINT", host.url)
        monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
        monkeypatch.delenv("HF_HUB_DISABLE_XET", raising=False)
        worker = client.Worker(client.Backend(sys.executable, weights="studio/ours", online=True))
        try:
            job = worker.run(Message("warm up", fields={"model": None}))
            next(done for done in job if done)
            job.close()
            assert finish(worker.run(Message("warm up", fields={"model": None}))).kind == "result"
        finally:
            worker.stop()


def test_a_file_that_was_loaded_can_be_replaced(tmp_path):
    tensor_files.save(path := tmp_path / "a.safetensors", "latents", {"a": torch.ones(9999)}, {})
    tensors, _ = tensor_files.load(path, "latents")
    if (maps := Path("/proc/self/maps")).exists():  # only Windows would refuse
        assert str(path) not in maps.read_text()
    tensor_files.save(path, "latents", {"a": 2 * tensors["a"]}, {})
    assert tensor_files.load(path, "latents")[0]["a"].mean() == 2


@pytest.mark.skipif(sys.platform != "win32", reason="only Windows refuses")
def test_a_file_that_a_scanner_holds_is_replaced_once_it_lets_go(tmp_path):
    (path := tmp_path / "held.txt").write_text("old")
    threading.Timer(0.5, path.open().close).start()
    saving.write_whole(path, b"new")
    assert path.read_text() == "new"


def test_renaming_is_tried_again_but_not_for_ever(tmp_path, monkeypatch):
    refusals, replace = [PermissionError] * 3, Path.replace

    def held(path, new):
        if refusals:
            raise refusals.pop()
        replace(path, new)

    monkeypatch.setattr(Path, "replace", held)
    monkeypatch.setattr(saving, "_PAUSES", [0] * 3)
    (tmp_path / "fresh").mkdir()
    saving.rename(tmp_path / "fresh", tmp_path / "kept")
    refusals += [PermissionError] * 4
    with pytest.raises(PermissionError):
        saving.rename(tmp_path / "kept", tmp_path / "again")
    assert [each.name for each in tmp_path.iterdir()] == ["kept"]


def test_a_cancel_that_crosses_a_report_of_progress_is_no_request_to_finish(monkeypatch):
    """Or a cancelled style would be saved."""
    worker, saved = server._Worker(io.BytesIO()), []

    def learn(_request, progress):
        monkeypatch.setattr(worker, "_send", lambda _: worker.asked.update({1: "cancel"}))
        while not progress(0.5):
            pass
        saved.append(True)
        return Message("result")

    monkeypatch.setitem(server.JOBS, "learn", learn)
    worker.answer(Message("learn", 1))
    assert not saved
