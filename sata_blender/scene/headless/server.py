"""Runs in a headless Blender, and reads and writes files for the command and the panel."""

import os
import sys
import traceback
from pathlib import Path

import bpy

from ... import wire
from ...errors import ChoiceNeededError, SataError, sentence
from ...wire import Message
from ..stored import body_choice, bone_annotations, profile, style_path
from . import game_export
from .bench import bench
from .exporting import save_file
from .keying import key_results, reports_of
from .reading import read_rig, read_takes


def _write(request: Message) -> Message:
    armature, results = key_results(request)
    save_file(Path(request.fields["out"]), request.fields["name"], armature, results)
    return Message("result", fields={"reports": reports_of(request, results)})


_JOBS = {
    "read": read_takes,
    "rig": read_rig,
    "write": _write,
    "stage results": game_export.stage_results,
    "stage actions": game_export.stage_actions,
    "export": game_export.export,
    "bench": bench,
}


def serve() -> None:
    """Answer the message in each file that is named on standard input."""
    for stored in (bone_annotations, body_choice, style_path, profile):
        stored.register()
    for line in sys.stdin.buffer:
        message_file = Path(os.fsdecode(line.rstrip()))
        with message_file.open("rb") as file:
            request = wire.receive(file)
        try:
            reply = _JOBS[request.kind](request)
            libraries = (bpy.path.abspath(each.filepath) for each in bpy.data.libraries)
            reply.fields["libraries"] = list(libraries)
        except ChoiceNeededError as error:
            reply = Message("choice", fields={"problem": error.problem, "argument": error.argument})
        except (SataError, OSError) as error:
            reply = Message("error", fields={"text": sentence(error)})
        except Exception as error:  # noqa: BLE001 - nobody would see its traceback
            cause = "".join(traceback.format_exception_only(error)).strip().splitlines()[-1]
            text = f"Blender failed on {request.fields['path']} ({cause.rstrip('.')})."
            reply = Message("error", fields={"text": text})
        with message_file.open("wb") as file:
            wire.send(file, reply)
        os.write(1, line)
