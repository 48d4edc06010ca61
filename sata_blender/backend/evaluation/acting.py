"""Scores humans' attacks, deaths and idles on creatures and the reverse, against real ones."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from tqdm import tqdm

from ...errors import SataError
from ...motion.acting.repertoire import Teachers
from ...motion.body.body import Body, Motion
from ...motion.body.matching import copy_rotations
from ...motion.body.poses import Poses
from ...motion.core import quat
from ...motion.core.options import Options
from ...motion.retarget.transfer import transfer
from ..network.inference import Network
from ..network.priors import teachers_of
from ..training.autoencoder.pseudo_targets import pseudo_target
from ..training.data.dataset import distinct_clips
from . import creature_measures as measures
from .perceptron import Perceptron
from .scores import table

ACTIONS = "attack", "death", "idle"
_KNOWN = {"walk": "walk", "run": "walk", "fly": "fly", "swim": "fly", "jump": "jump", "hit": "hit"}
_KNOWN |= {action: action for action in ACTIONS}
_SHORTEST = 8  # frames
_HEADER = [
    "method",
    *(f"{action}s named, %" for action in ACTIONS),
    "deaths lying, %",
    "timing",
    "fidelity",
    *(f"{action} {figure}" for action in ACTIONS[:2] for figure in ("width", "speed")),
]

Labelled = list[tuple[str, Motion]]


def labelled_clips(data: Path, split: str, frames: int) -> tuple[Labelled, Labelled]:
    """The humans' and the creatures' clips, with their actions."""
    humans, creatures = Labelled(), Labelled()
    for rig, entry, clip in distinct_clips(data, split):
        if entry.action in _KNOWN and len(clip) >= _SHORTEST:
            # A death is cut at its start, since its end is what counts.
            kept = slice(-frames, None) if entry.action == "death" else slice(frames)
            is_human = (entry.body_plan or rig.body.plan) == "biped"
            (humans if is_human else creatures).append((entry.action, rig.read(clip.frames(kept))))
    return humans, creatures


def recogniser(clips: Labelled) -> Perceptron:
    rows, answers = [], []
    for action, motion in clips:
        for pace in (0.8, 1, 1.25):
            rows.append(measures.action_features(replace(motion, fps=pace * motion.fps)))
            answers.append(_KNOWN[action])
    return Perceptron(rows, answers, sorted(set(answers)))


@dataclass
class _Tally:
    judge: Perceptron

    def __post_init__(self) -> None:
        self.values: defaultdict[str, list[float]] = defaultdict(list)

    def add(self, action: str, result: Motion, source: Motion | None = None) -> None:
        values, effort = self.values, measures.efforts(result)
        name = self.judge.name(measures.action_features(result))
        values[f"{action}s named, %"].append(100 * (name == action))
        values[f"{action} width"].append(measures.width(result))
        values[f"{action} speed"].append(float(np.percentile(effort, 95)))
        if action == "death":
            values["deaths lying, %"].append(100 * measures.ends_lying(result))
        if source and action != "idle":
            values["timing"].append(measures.correlation(effort, measures.efforts(source)))

    def row(self) -> list[str]:
        """Shares are means, and all else medians."""
        known = ([value for value in self.values[n] if np.isfinite(value)] for n in _HEADER[1:])
        return [
            "" if not own else f"{np.mean(own):.0f}" if "%" in name else f"{np.median(own):.2f}"
            for name, own in zip(_HEADER[1:], known, strict=True)
        ]


def _methods(
    network: Network, teachers: Teachers | None
) -> dict[str, Callable[[Motion, Body], Motion]]:
    latents, decoded = dict[Motion, np.ndarray](), dict[tuple[Motion, Body], Poses]()

    def teacher(poses: Poses, body: Body) -> Poses:
        return pseudo_target(poses, body, quat.identity(len(body))).poses

    def raw(way: Callable[[Poses, Body], Poses]) -> Callable[[Motion, Body], Motion]:
        return lambda motion, body: transfer(motion, body, way, options=Options(raw=True)).result()

    def learned(options: Options) -> Callable[[Motion, Body], Motion]:
        def run(motion: Motion, body: Body) -> Motion:
            def once(poses: Poses, _: Body) -> Poses:
                if motion not in latents:
                    latents[motion] = network.encode(poses)
                if (motion, body) not in decoded:
                    decoded.clear()
                    decoded[motion, body] = network.decode(latents[motion], body)
                return decoded[motion, body]

            return transfer(motion, body, once, options=options, teachers=teachers).result()

        return run

    return {
        "pasted rotations": raw(copy_rotations),
        "rule-made teacher": raw(teacher),
        "raw network": learned(Options(raw=True)),
        "product, Native 0": learned(Options(native=0)),
        "product": learned(Options()),
    }


def score(
    sources: Labelled,
    real: Labelled,
    judge: Perceptron,
    methods: dict[str, Callable[[Motion, Body], Motion]],
    kind: str,
) -> str:
    """Every source on the body of every real clip, which are all of one `kind`."""
    tallies = {
        name: _Tally(judge)
        for name in [f"real {kind} clips", "real deaths that end lying", *methods]
    }
    for action, motion in (each for each in real if each[0] in ACTIONS):
        tallies[f"real {kind} clips"].add(action, motion)
        if action == "death" and measures.ends_lying(motion):
            tallies["real deaths that end lying"].add(action, motion)
    bodies = list(dict.fromkeys(motion.body for _, motion in real))
    sources = [each for each in sources if each[0] in ACTIONS]
    for body in tqdm(bodies, f"On {kind}s", disable=None):
        attacks = defaultdict[str, list[Motion]](list)
        for action, source in sources:
            for name, method in methods.items():
                tallies[name].add(action, result := method(source, body), source)
                attacks[name] += [result] * (action == "attack")
        theirs = [source for action, source in sources if action == "attack"]
        for name, results in attacks.items():
            tallies[name].values["fidelity"].append(measures.fidelity(theirs, results))
    counts = ", ".join(f"{sum(a == each for a, _ in sources)} {each}s" for each in ACTIONS)
    rows = [[name, *tally.row()] for name, tally in tallies.items()]
    return table(f"Acting: {counts} on {len(bodies)} {kind}s", _HEADER, rows)


def evaluate_acting(data: Path, splits: Sequence[str], network: Network, frames: int) -> str:
    """The sources are from all the splits, and the targets from the last."""
    found = [labelled_clips(data, split, frames) for split in splits]
    humans, creatures = ([each for part in found for each in part[kind]] for kind in (0, 1))
    known_humans, known_creatures = labelled_clips(data, "train", frames)
    if not (humans and found[-1][1] and known_creatures):
        raise SataError(f"{data} needs labelled clips of both humans and creatures.")
    methods = _methods(network, teachers_of(network))
    tables = [score(humans, found[-1][1], recogniser(known_creatures), methods, "creature")]
    if found[-1][0] and known_humans:
        tables.append(score(creatures, found[-1][0], recogniser(known_humans), methods, "human"))
    return "\n".join(tables)
