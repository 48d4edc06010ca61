"""`sata bench`: where a click's time goes, and how close the network comes to the device."""

import sys
import timeit
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

from ..backend.evaluation.scores import table
from ..backend.files.blender import Blender
from ..backend.network.devices import device_name, matrix_throughput, one_thread
from ..backend.network.inference import Network
from ..backend.network.memo import forget_all
from ..backend.training.data.dataset import prepare
from ..motion.body.poses import NETWORK_FPS
from ..motion.body.rig import Rig
from ..motion.core.clip import Clip
from ..motion.files import bvh
from ..motion.procedural.gaits import Gait, animate_gait
from ..motion.procedural.skeletons import human
from ..wire import Message

_METARIGS = {"rigify": "human", "rigify-wolf": "wolf"}
_ROUNDS = 3
_STEPS = (
    "read",
    "transfer",
    "network",
    "polish",
    "solve",
    "write",
    "click",
    "bake",
    "longest stall",
)


def bench(targets: Sequence[str], source: Path | None, frames: int, network: Network) -> str:
    """The tables as Markdown. Without targets, only the network is timed, and needs no Blender."""
    clip, rows = _source(source, frames + _ROUNDS), []
    with closing(Blender()) as blender:
        for target in targets:
            path = target if target in _METARIGS else str(Path(target).resolve(strict=True))
            fields = {"path": path, "metarig": _METARIGS.get(target), "frames": frames}
            fields |= {
                "python": sys.executable,
                "model": network.name,
                "weights": str(network.folder.resolve()),
            }
            request = Message("bench", fields=fields)
            request.put_clip("source", clip)
            told = blender.ask(request).fields
            seconds = told["seconds"]
            cells = [f"{seconds[step]:.2f}" for step in _STEPS]
            ratios = [f"{seconds[step] / seconds['bake']:.2f}" for step in ("click", "solve")]
            rows.append([Path(target).name, str(told["bones"]), *cells, *ratios])
    header = ["target", "bones", *_STEPS, "click over bake", "solve over bake"]
    clicks = [table(f"A warm click for {frames} frames, in seconds", header, rows)] * bool(rows)
    return "\n".join([*clicks, _network_table(clip.frames(slice(frames)), network)])


def _source(path: Path | None, frames: int) -> Clip:
    """At 30 fps, played to and fro until it is long enough. It is never a loop."""
    walker = Rig.of(human())
    clip = bvh.read(path).clip() if path else walker.write(animate_gait(walker.body, Gait(), 4))
    last = max(len(clip) - 1, 1)
    times = last - np.abs((np.arange(frames) + 1) * clip.fps / NETWORK_FPS % (2 * last) - last)
    return replace(clip.at(times), fps=NETWORK_FPS)


def _operations(work: Callable[[], object]) -> int:
    """Of all matrix products. torch counts on one thread alone, and misses fused attention."""
    with one_thread(), sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as counter:
        work()
    return counter.get_total_flops()


def _network_table(clip: Clip, network: Network) -> str:
    """In the precision that a click uses, and in full precision, each against its own best."""
    poses, body, rows = prepare(Rig.of(clip).read(clip)), Rig.of(human()).body, []
    precisions = dict.fromkeys([network.precision(len(clip)), torch.float32])

    def run() -> None:
        forget_all()
        network.decode(network.encode(poses), body)  # on every frame

    operations = _operations(run)
    for precision in precisions:
        network.only_precision = precision
        seconds = min(timeit.repeat(run, number=1, repeat=4))
        speed, most = operations / seconds, matrix_throughput(network.device, precision)
        speeds = f"{speed / 1e9:.0f}", f"{most / 1e9:.0f}", f"{speed / most:.0%}"
        rows.append([str(precision).removeprefix("torch."), f"{seconds:.3f}", *speeds])
    where = f"{network.name} on {device_name(network.device)}, {torch.get_num_threads()} threads"
    header = ["precision", "seconds", "GFLOP/s", "matrix GFLOP/s", "share"]
    return table(f"The network alone, human to human: {where}", header, rows)
