"""Installs the built zip into a fresh Blender profile, and runs `tests/blender` in it.

Test files may be named, and other arguments go to pytest.
`--full` tests the zip that carries its wheels, which is a large download.
`--newest` runs only the tests marked `every_version`, in Blender 5.
"""

import os
import sys
import sysconfig
import tempfile
from pathlib import Path

from .blenders import ROOT, can_fetch, fetch_blender, find_blender, fresh_profile, run_python
from .pack import build_for, build_full, build_slim

TESTS = ROOT / "tests" / "blender"
# pytest is pure Python, so Blender borrows it from `.venv`, which goes last on its path.
_RUN = """
import sys
sys.path += {paths!r}
import pytest
status = pytest.main({arguments!r})
if status and not ({may_be_empty} and status == pytest.ExitCode.NO_TESTS_COLLECTED):
    raise RuntimeError("The tests failed")
"""


def run_tests(
    blender: Path, archive: Path, parts: list[Path], arguments: list[str], python: str
) -> None:
    """Each part, a file or a folder, gets a Blender of its own."""
    paths, failed = [sysconfig.get_path("purelib"), str(ROOT)], []
    with fresh_profile(blender, archive, python) as env:
        for part in parts:
            own = [str(part), "-q", "--disable-plugin-autoload", *arguments]
            code = _RUN.format(paths=paths, arguments=own, may_be_empty=len(parts) > 1)
            if run_python(blender, code, env):
                failed.append(part.name)
    if failed:
        sys.exit(f"The tests of {', '.join(failed)} failed in {blender}.")


def run_newest() -> None:
    """Actions changed in 4.4 and again in 5.0, so what touches them also runs on the newest."""
    if can_fetch() and "BLENDER" not in os.environ:
        with tempfile.TemporaryDirectory() as folder:
            slim = build_slim(Path(folder))
            run_tests(fetch_blender("5"), slim, [TESTS], ["-m", "every_version"], sys.executable)


def main() -> None:
    named = [Path(each) for each in sys.argv[1:] if each.endswith(".py")]
    arguments = [each for each in sys.argv[1:] if each != "--full" and not each.endswith(".py")]
    blender, is_full = find_blender(), "--full" in sys.argv
    with tempfile.TemporaryDirectory() as folder:
        slim = build_slim(Path(folder))
        archive = build_full(build_for(blender), Path(folder)) if is_full else slim
        # Debian's 4.3 crashes in its glTF importer after it has generated a Rigify rig.
        run_tests(
            blender,
            archive,
            named or sorted(TESTS.rglob("test_*.py")),
            arguments,
            "" if is_full else sys.executable,
        )


if __name__ == "__main__":
    run_newest() if sys.argv[1:] == ["--newest"] else main()
