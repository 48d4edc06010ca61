"""Exported files, as three.js plays them and as Khronos's validator judges them."""

import json
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

HERE = Path(__file__).parent
needs_node = pytest.mark.skipif(not shutil.which("npm"), reason="Node.js is not installed")
_TO_Z_UP = np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]])


@dataclass
class Played:
    """In metres, with Z up. A clip is sampled at its ends and its quarters."""

    names: list
    parents: list
    meshes: int
    unit: float
    errors: list
    rest: dict
    clips: dict

    def matrices(self, clip=None):
        poses = self.clips[clip]["poses"] if clip else [self.rest]
        return np.reshape([pose["nodes"] for pose in poses], (len(poses), -1, 4, 4)).swapaxes(2, 3)

    def at(self, clip, name):
        return self.matrices(clip)[:, self.names.index(name), :3, 3] @ _TO_Z_UP.T * self.unit

    def turn(self, clip, name):
        """In degrees about the vertical, from its rest."""
        now, rest = (self.matrices(c)[:, self.names.index(name), :3, :3] for c in (clip, None))
        change = _TO_Z_UP @ now @ np.linalg.inv(rest) @ _TO_Z_UP.T
        return np.degrees(np.arctan2(change[:, 1, 0], change[:, 0, 0]))

    def bounds(self, clip):
        corners = np.array([pose["bounds"] for pose in self.clips[clip]["poses"]], float)
        return np.sort(corners @ _TO_Z_UP.T * self.unit, axis=1)

    def scales(self, clip=None):
        return np.linalg.norm(self.matrices(clip)[..., :3, :3], axis=2)


def read(*paths):
    if not (HERE / "node_modules").is_dir():
        install = [shutil.which("npm"), "install", "--no-package-lock", "--no-audit", "--no-fund"]
        subprocess.run(install, cwd=HERE, check=True, capture_output=True)
    done = subprocess.run(["node", HERE / "read.mjs", *paths], capture_output=True, check=False)
    assert not done.returncode, done.stderr.decode()[-2000:]
    return [Played(**each) for each in json.loads(done.stdout)]
