"""The `sata` command. Each subcommand imports torch only once its input has been read."""

import signal
import sys
from collections.abc import Callable

import tyro

from ..errors import SataError, sentence
from . import animation, research, rigs

_DESCRIPTION = "Move an animation from any skeleton to any other."
COMMANDS: dict[str, Callable[..., None]] = {
    "retarget": animation.retarget,
    "blend": animation.blend,
    "finetune": rigs.finetune,
    "generate": animation.generate,
    "describe": rigs.describe,
    "train": research.train,
    "eval": research.evaluate,
    "bench": research.bench,
}


def main() -> None:
    for name in ("SIGTERM", "SIGHUP"):  # leave as after Ctrl+C, ending Blender on the way
        if (number := getattr(signal, name, None)) and signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, lambda number, _: sys.exit(128 + number))
    for stream in (sys.stdout, sys.stderr):  # bone names are in any language, on any console
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    try:
        tyro.extras.subcommand_cli_from_dict(COMMANDS, prog="sata", description=_DESCRIPTION)
    except BrokenPipeError:
        sys.stdout = None  # the reader, such as `head`, has had enough
    except (SataError, OSError) as error:
        sys.exit(f"sata: {sentence(error)}")
    except ModuleNotFoundError as error:
        sys.exit(f"sata: The package {error.name} is missing: install SATA's [text] extra.")
    except KeyboardInterrupt:
        sys.exit(130)
