"""Installs the built zip into a fresh Blender profile, and runs `tests/blender` in it.

Arguments go to pytest. `--full` tests the zip that carries its wheels, which is a large download.
"""

import os
import sys
import sysconfig
import tempfile
from pathlib import Path

from .blenders import ROOT, can_fetch, fetch_blender, find_blender, fresh_profile, run_python
from .pack import build_full, build_slim

# pytest is pure Python, so Blender borrows it from `.venv`, which goes last on its path.
_RUN = """
import sys
sys.path += {paths!r}
import pytest
if pytest.main({arguments!r}):
    raise RuntimeError("The tests failed")
"""


def run_tests(blender: Path, archive: Path, arguments: list[str], python: str) -> None:
    with fresh_profile(blender, archive, python) as env:
        arguments = [str(ROOT / "tests" / "blender"), "-q", "--disable-plugin-autoload", *arguments]
        code = _RUN.format(paths=[sysconfig.get_path("purelib"), str(ROOT)], arguments=arguments)
        if run_python(blender, code, env):
            sys.exit(f"The tests failed in {blender}.")


def main() -> None:
    arguments = [argument for argument in sys.argv[1:] if argument != "--full"]
    blender, is_full = find_blender(), "--full" in sys.argv
    with tempfile.TemporaryDirectory() as folder:
        slim = build_slim(Path(folder))
        archive = build_full(blender, Path(folder)) if is_full else slim
        run_tests(blender, archive, arguments, "" if is_full else sys.executable)
        # Actions changed in 4.4 and again in 5.0, so what touches them also runs on the newest.
        if can_fetch() and not sys.argv[1:] and "BLENDER" not in os.environ:
            run_tests(fetch_blender("5"), slim, ["-m", "every_version"], sys.executable)


if __name__ == "__main__":
    main()
