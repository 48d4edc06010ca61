"""python build.py demo | test | check | zip. Each sets up `.venv` by itself."""

import argparse
import hashlib
import os
import subprocess
import sys
import tempfile
import venv
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
SCRIPTS = VENV / ("Scripts" if os.name == "nt" else "bin")
PYTHON = SCRIPTS / ("python.exe" if os.name == "nt" else "python")


def run(*command: str | Path) -> None:
    if code := subprocess.run(command, cwd=ROOT, check=False).returncode:
        sys.exit(code)


def set_up() -> None:
    """Make `.venv`, and install into it again whenever the project's requirements change."""
    stamp = VENV / "installed"
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)).hexdigest()
    if not PYTHON.exists():
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    if not stamp.exists() or stamp.read_text() != wanted:
        print("Installing into .venv, which takes a few minutes the first time", flush=True)
        run(PYTHON, "-m", "pip", "install", "--quiet", "--editable", ".[dev]")
        stamp.write_text(wanted)


def test() -> None:
    """Python's tests run beside Blender's, each on half of the cores, and report at the end."""
    os.environ.setdefault("OMP_NUM_THREADS", str(max((os.cpu_count() or 1) // 2, 1)))
    blender = [str(PYTHON), "-m", "tools.test_in_blender"]
    with tempfile.TemporaryFile() as report, ThreadPoolExecutor(1) as lane:
        # The newest Blender's few tests even the two lanes out.
        commands = [str(PYTHON), "-m", "pytest", "-q"], [*blender, "--newest"]
        beside = [lane.submit(subprocess.call, each, cwd=ROOT, stdout=report) for each in commands]
        in_blender = subprocess.call(blender, cwd=ROOT)
        in_python, in_newest = (each.result() for each in beside)
        report.seek(0)
        sys.stdout.buffer.write(report.read())
    if in_blender or in_python or in_newest:
        sys.exit(f"The tests {'in Python' if in_python else 'in Blender'} failed.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("demo", help="retarget a walk onto a dog, into demo/")
    commands.add_parser("test", help="run all tests, in Python and in a real Blender")
    commands.add_parser("check", help="run the linter, the type checker and the import rules")
    packer = commands.add_parser("zip", help="build the extension into dist/")
    packer.add_argument("--slim", action="store_true", help="leave the wheels out")
    packer.add_argument("--platforms", nargs="+", default=[], help="all, or such as windows-x64")
    options = parser.parse_args()
    if sys.version_info < (3, 11):  # noqa: UP036 - this is what tells an older Python so
        sys.exit("SATA needs Python 3.11 or later.")
    set_up()
    if options.command == "demo":
        run(PYTHON, "-m", "tools.demo")
    elif options.command == "test":
        test()
    elif options.command == "check":
        run(SCRIPTS / "ruff", "check")
        run(SCRIPTS / "ruff", "format", "--check")
        run(SCRIPTS / "mypy")
        run(SCRIPTS / "lint-imports")
    else:
        run(
            PYTHON,
            "-m",
            "tools.pack",
            *["--slim"] * options.slim,
            "--platforms",
            *options.platforms,
        )


if __name__ == "__main__":
    main()
