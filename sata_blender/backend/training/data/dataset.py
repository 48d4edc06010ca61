"""Clips to learn from, read from a corpus or a folder of BVH files."""

import hashlib
import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from tqdm import tqdm

from ....errors import SataError
from ....motion.body.body import Body, Motion
from ....motion.body.loops import cycle_length, repeat
from ....motion.body.poses import NETWORK_FPS, Poses, heading, to_network_rate, to_poses
from ....motion.body.rig import Rig
from ....motion.core import arrays, quat
from ....motion.core.arrays import Floats, Ints, unit
from ....motion.core.clip import Clip
from ....motion.files import bvh, corpus
from ....motion.files.corpus import Entry
from ....motion.gait.contacts import ground
from ....motion.procedural.gaits import Gait, animate_gait
from ....motion.procedural.random_bodies import random_body
from ....motion.procedural.skeletons import creature

# Humans are nine tenths of the corpus's frames, so body plans are given shares instead.
PROCEDURAL = "procedural"
SHARES = {"biped": 0.26, "quadruped": 0.26, "arthropod": 0.13, "serpent": 0.03, PROCEDURAL: 0.1}
OTHER_SHARE = 0.044
CRUDE_SOURCES = {"wilhelmine": 0.15, "animalia": 0.5, "paleotest": 0.5}
_LOOPED_FRAMES = 80


@dataclass(frozen=True, eq=False)
class Subject:
    """One body with all its clips, end to end."""

    poses: Poses
    entries: list[Entry]
    spans: Ints  # [clips, 2] start and stop
    weights: Floats  # [clips]

    @property
    def body(self) -> Body:
        return self.poses.body

    @cached_property
    def mean_posture(self) -> Floats:
        """[B, 4]: how it holds itself when it walks, or else when it stands or does anything."""
        if not self.body.legs and not self.body.upright:
            return quat.identity(len(self.body))  # it lies straight, to follow a path
        for actions in (("walk",), ("idle", "swim", "fly"), None):
            spans = [
                s
                for s, e in zip(self.spans, self.entries, strict=True)
                if not actions or e.action in actions
            ]
            if spans:
                break
        rotations = np.concatenate(
            [self.poses.rotations[start:stop:3] for start, stop in spans[:8]]
        )
        return quat.mean(quat.relative(rotations[:, [self.body.pelvis]], rotations))

    def windows(self, rng: np.random.Generator, count: int, frames: int) -> Poses:
        """[count, frames, ...] from random clips, at random speeds."""
        start, stop = self.spans[
            rng.choice(len(self.spans), count, p=self.weights / self.weights.sum())
        ].T
        speed = np.where(rng.random(count) < 0.4, np.exp(rng.uniform(-1.7, 0.5, count)), 1.0)
        speed = np.minimum(speed, (stop - start - 1) / max(frames - 1, 1))
        first = start + np.floor(rng.random(count) * (stop - start - 1 - speed * (frames - 1)))
        times = (first[:, None] + speed[:, None] * np.arange(frames)).ravel()
        rotations, root, contacts = (
            arrays.sample(curve, times).reshape(count, frames, *curve.shape[1:])
            for curve in (self.poses.rotations, self.poses.root, self.poses.contacts)
        )
        root[..., :3] *= speed[:, None, None]
        return Poses(self.body, unit(rotations), root, contacts)


def read_clips(folder: Path, split: str) -> Iterator[tuple[Rig, list[tuple[Entry, Clip]]]]:
    """Each rig of the folder with its clips of one split. All BVH files count as `train`."""
    if (folder / corpus.INDEX).is_file():
        for file, entries in tqdm(corpus.read_index(folder).items(), "Reading", disable=None):
            if chosen := [entry for entry in entries if entry.split == split]:
                rig_file = corpus.RigFile(folder / file)
                yield Rig.of(rig_file.sample()), [(e, rig_file.clip(e.clip)) for e in chosen]
        return
    paths = _bvh_files(folder)
    if not paths:
        raise SataError(f"{folder} holds neither {corpus.INDEX} nor any BVH file.")
    for path in tqdm(paths if split == "train" else [], "Reading", disable=None):
        clip = bvh.read(path).clip()
        yield Rig.of(clip), [(Entry(path.name, path.stem, caption=path.stem), clip)]


def contents_digest(folder: Path) -> str:
    """Changes with any file that `read_clips` reads, wherever the folder lies."""
    is_corpus, hashed = (folder / corpus.INDEX).is_file(), hashlib.sha256()
    names = [corpus.INDEX, *corpus.read_index(folder)] if is_corpus else []
    for name in names or [path.relative_to(folder).as_posix() for path in _bvh_files(folder)]:
        hashed.update(os.fsencode(name) + hashlib.sha256((folder / name).read_bytes()).digest())
    return hashed.hexdigest()


def _bvh_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.suffix.lower() == ".bvh")


def distinct_clips(folder: Path, split: str) -> Iterator[tuple[Rig, Entry, Clip]]:
    """Without a clip's copies on other rigs, and without single poses."""
    groups: set[str] = set()
    for rig, clips in read_clips(folder, split):
        for entry, clip in clips:
            if len(clip) > 1 and not (entry.group and entry.group in groups):
                groups.add(entry.group)
                yield rig, entry, clip


def prepare(motion: Motion) -> Poses:
    if cycle := cycle_length(motion):
        frames = int(_LOOPED_FRAMES * motion.fps / NETWORK_FPS)
        motion = repeat(motion, cycle, 0, max(frames, cycle + 1))
    grounded = ground(motion, cycle=cycle)
    poses = to_poses(grounded.motion, grounded.contacts, heading(grounded.motion))
    return to_network_rate(poses, motion.fps)


def subject(clips: list[tuple[Entry, Poses]], weights: list[float]) -> Subject:
    counts = [len(poses.root) for _, poses in clips]
    stops = np.cumsum(counts)
    curves = zip(*((quat.unroll(p.rotations), p.root, p.contacts) for _, p in clips), strict=True)
    poses = Poses(clips[0][1].body, *(np.concatenate(curve, dtype=np.float32) for curve in curves))
    spans = np.stack([stops - counts, stops], axis=1)
    return Subject(poses, [entry for entry, _ in clips], spans, np.array(weights))


def load_subjects(folder: Path, split: str, bodies: str = "all", share: float = 1) -> list[Subject]:
    """`bodies` is all, humans or creatures. A smaller `share` of the clips is part of a larger."""
    rng = np.random.default_rng(0)

    def is_wanted(rig: Rig, entry: Entry) -> bool:
        kind = "humans" if (entry.body_plan or rig.body.plan) == "biped" else "creatures"
        return bodies in ("all", kind) and rng.random() < share

    prepared = (
        [(e, len(clip), prepare(rig.read(clip))) for e, clip in clips if is_wanted(rig, e)]
        for rig, clips in read_clips(folder, split)
    )
    rigs = [clips for clips in prepared if clips]
    copies = Counter(entry.group for clips in rigs for entry, _, _ in clips if entry.group)
    return [
        subject(
            [(entry, poses) for entry, _, poses in clips],
            [
                np.sqrt(frames) * CRUDE_SOURCES.get(entry.source, 1) / max(copies[entry.group], 1)
                for entry, frames, _ in clips
            ],
        )
        for clips in rigs
    ]


def procedural_subjects(count: int, seed: int) -> list[Subject]:
    """Procedural creatures with procedural gaits, since real creature motion is scarce."""
    rng, subjects = np.random.default_rng(seed), []
    for index in range(count):
        body = _invented_body(rng, is_odd=bool(index % 2))
        gaits = [Gait.random(rng, body) for _ in range(3)]
        entries = [
            Entry("", "", "fly" if gait.flap else "walk", source=PROCEDURAL) for gait in gaits
        ]
        clips = [prepare(animate_gait(body, gait)) for gait in gaits]
        subjects.append(subject(list(zip(entries, clips, strict=True)), [1.0] * len(clips)))
    return subjects


def _invented_body(rng: np.random.Generator, *, is_odd: bool) -> Body:
    """The labeller's odd bodies are the more varied, and the less natural."""
    pairs = int(rng.choice(5, p=[0.14, 0.22, 0.4, 0.12, 0.12]))
    wings = rng.random() < (0, 0.6, 0.2, 0.15, 0)[pairs]
    try:
        return Rig.of(random_body(rng).clip() if is_odd else creature(rng, pairs, wings=wings)).body
    except SataError:  # a few are a single bone
        return _invented_body(rng, is_odd=is_odd)


def sampling_weights(subjects: list[Subject]) -> Floats:
    """How often to draw each subject: by body plan first, then by how much motion it has."""
    plans = np.array([p.entries[0].body_plan or p.body.plan for p in subjects])
    weights = np.array([p.weights.sum() ** 0.75 for p in subjects])
    plans = np.where([p.entries[0].source == PROCEDURAL for p in subjects], PROCEDURAL, plans)
    for plan in set(plans.tolist()):
        weights[plans == plan] *= SHARES.get(plan, OTHER_SHARE) / weights[plans == plan].sum()
    return weights / weights.sum()
