"""Rigs, clips and measures for the tests. The measures use joint positions only."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from sata_blender.motion.body.rig import Rig
from sata_blender.motion.core import quat
from sata_blender.motion.core.arrays import angle_between, length, ramp
from sata_blender.motion.core.clip import Clip, Skeleton
from sata_blender.motion.procedural.gaits import Gait, animate_gait
from sata_blender.motion.procedural.skeletons import Builder, human
from tests import forked

SHARED = Path(__file__).resolve().parents[2] / "shared"
DATA = Path(__file__).parent / "data"
RELEASED = DATA / "released"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the corpus and rigs are not here")
X, Y, Z = np.eye(3)
RUN = {"frames": 20, "step": 0.75, "duty": 0.35, "lift": 0.3, "crouch": 0.07, "arm_swing": 0.9}
LIMBS = [
    (f"{start}.{side}", f"{end}.{side}")
    for side in "LR"
    for start, end in [
        ("upperarm", "forearm"),
        ("forearm", "hand"),
        ("thigh", "shin"),
        ("shin", "foot"),
    ]
]


SATA = [sys.executable, "-m", "sata_blender.cli"]


def sata(*arguments, command=SATA):
    if command == SATA and forked.can_fork():
        return forked.run(list(map(str, arguments)))
    return subprocess.run(
        [*command, *map(str, arguments)], capture_output=True, text=True, check=False
    )


def turn(axis, degrees):
    return quat.about(axis, np.radians(degrees))


def walk(skeleton=None, cycles=2, **gait):
    rig = Rig.of(skeleton or human())
    return rig.write(animate_gait(rig.body, Gait(**gait), cycles))


def in_place(clip):
    travel = np.linspace(0, clip.positions[-1, 0] - clip.positions[0, 0], len(clip))
    return replace(clip, positions=clip.positions - travel[:, None])


def posed(skeleton, rotations, frames=1, root=0):
    """A clip from local turns by name, and a shift of the root."""
    local = quat.identity(frames, len(skeleton))
    for name, value in rotations.items():
        local[:, skeleton.names.index(name)] = value
    offsets = np.tile(skeleton.offsets, (frames, 1, 1))
    offsets[:, 0] += root
    return Clip.from_local(skeleton, local, offsets, 30.0)


def whirl():
    """A spin attack of one and a half turns a second, with the hips further out than the feet."""
    yaw, lean = turn(Z, 18 * np.arange(61.0)), turn(X, -15)
    bends = {"hips": yaw} | both_sides({"thigh": lean, "foot": quat.inverse(lean)})
    return posed(human(), bends, 61, quat.rotate(yaw, 0.35 * Y) - 0.03 * Z)


def both_sides(rotations):
    """The turns for the left bones, and their mirror images for the right."""
    return {f"{n}.L": q for n, q in rotations.items()} | {
        f"{n}.R": quat.mirror(q) for n, q in rotations.items()
    }


def with_rest(skeleton, rotations):
    return replace(skeleton, rest=posed(skeleton, rotations).positions[0])


def nameless(skeleton):
    return replace(skeleton, names=tuple(f"Bone.{index:03}" for index in range(len(skeleton))))


def from_joints(name, joints):
    """A skeleton from {name: (parent, position)}, in any order."""
    names = [joint for joint, (parent, _) in joints.items() if parent is None]
    for above in names:
        names += [joint for joint, (parent, _) in joints.items() if parent == above]
    parents = [names.index(joints[joint][0]) if joints[joint][0] else -1 for joint in names]
    rest = np.array([joints[joint][1] for joint in names], dtype=float)
    return Skeleton(name, tuple(names), np.array(parents), rest)


def skinned(joints, *bare):
    """Each bone has skin, but those whose names start so."""
    skeleton = from_joints("Rig", joints)
    bones = zip(skeleton.names, skeleton.children, strict=True)
    flags = np.array([bool(below) and not name.startswith(bare) for name, below in bones])
    return replace(skeleton, skinned=flags, movable=np.ones(len(skeleton), bool))


def joints_of(skeleton):
    return {
        name: (skeleton.names[parent] if parent >= 0 else None, point)
        for name, parent, point in zip(skeleton.names, skeleton.parents, skeleton.rest, strict=True)
    }


def rooted(skeleton):
    joints = joints_of(skeleton) | {"root": (None, (0, 0, 0))}
    return from_joints("Rooted", joints | {"hips": ("root", joints["hips"][1])})


def armed(skeleton, parent, name):
    joints = joints_of(skeleton)
    grip = joints["hand.R"][1] - 0.06 * X * ("weapon" in name.lower())
    rig = from_joints("Armed", joints | {name: (parent, grip), "tip": (name, grip - 0.3 * Y)})
    return replace(rig, movable=np.ones(len(rig), dtype=bool))


def kneeless(splay=0.0):
    """A quadruped of blocks, whose feet stand `splay` further out than its hips."""
    joints = {"body": (None, (0, 0, 0.35)), "head": ("body", (0, -0.3, 0.4))}
    joints["head_end"] = "head", (0, -0.55, 0.4)
    for side, x in (("left", 1), ("right", -1)):
        for end, y in (("front", -0.22), ("back", 0.22)):
            joints[leg := f"leg_{end}_{side}"] = "body", (0.12 * x, y, 0.25)
            joints[f"{leg}_end"] = leg, ((0.12 + splay) * x, y, 0)
    return from_joints("Kneeless", joints)


def six_limbed():
    """Upright and nameless. Its upper arms rise like wings, and its lower ones touch the floor."""
    rig = Builder("hips", (0, 0, 0.8))
    spine = [
        (0, 0, 0.95),
        (0, 0, 1.15),
        (0, 0, 1.35),
        (0, 0, 1.55),
        (0, -0.02, 1.65),
        (0, -0.1, 1.9),
    ]
    rig.chain("hips", ["spine1", "spine2", "spine3", "neck", "head"], spine)
    leg = [(0, 0.76), (-0.03, 0.42), (0, 0.08), (-0.14, 0), (-0.21, 0)]
    rig.pair("hips", ["thigh", "shin", "foot", "toe"], [(0.1, y, z) for y, z in leg])
    raised = [(0.2, 0, 1.5), (0.42, 0.03, 1.68), (0.62, 0, 1.85), (0.72, 0, 1.93)]
    rig.pair("spine3", ["upperarm", "forearm", "hand"], raised)
    dragging = [(0.17, -0.08, 1.2), (0.3, -0.3, 0.7), (0.34, -0.55, 0.2), (0.36, -0.64, 0.0)]
    rig.pair("spine2", ["upperarm2", "forearm2", "hand2"], dragging)
    skeleton = rig.finish("Creature")
    return nameless(skeleton), dict(zip(skeleton.names, nameless(skeleton).names, strict=True))


def lower_limbs(name):
    """The legs and the lower arms of `six_limbed`."""
    arms = ("upperarm", "forearm", "hand")
    return [
        tuple(name[b.replace(".", "2.") if b.startswith(arms) else b] for b in x) for x in LIMBS
    ]


def without(skeleton, *prefixes):
    kept = {n: j for n, j in joints_of(skeleton).items() if not n.startswith(prefixes)}
    return from_joints(skeleton.name, kept)


def along_one_axis(clip):
    """The same motion on a rest pose that is no body: every bone points along X."""
    skeleton = clip.skeleton
    aims = [skeleton.offsets[below[0]] if below else X for below in skeleton.children]
    frames = quat.between(X, np.array(aims))
    offsets = quat.rotate(quat.inverse(frames[skeleton.parents]), skeleton.offsets)
    rest = np.zeros_like(offsets)
    for joint in range(1, len(skeleton)):
        rest[joint] = rest[skeleton.parents[joint]] + offsets[joint]
    return replace(
        clip, skeleton=replace(skeleton, rest=rest), rotations=quat.mul(clip.rotations, frames)
    )


def at(clip, name):
    return clip.positions[:, clip.skeleton.names.index(name)]


def rotation(clip, name):
    return clip.rotations[:, clip.skeleton.names.index(name)]


def direction(clip, start, end):
    return at(clip, end) - at(clip, start)


def degrees(a, b):
    return np.degrees(angle_between(a, b))


def limb_error(source, result, theirs=LIMBS, ours=LIMBS):
    pairs = zip(theirs, ours, strict=True)
    return np.mean([degrees(direction(source, *a), direction(result, *b)) for a, b in pairs])


def planted(path, leg, floor=0.0):
    """[F - 1]: the steps in which a joint [F, 3] is on the floor and all but still."""
    is_down = np.abs(path[:, 2] - floor) < 0.01 * leg
    return is_down[1:] & is_down[:-1] & (length(np.diff(path, axis=0)) < 0.003 * leg)


def crossing_arms(frames=30):
    """From hanging, until each forearm lies across the chest."""
    share = ramp(np.arange(frames), 3, frames - 8)

    def arm(lift, inward):
        raised = quat.mul(turn(X, -lift * share), turn(Y, 80))
        upper = quat.mul(raised, turn(X, inward * share))
        return {"upperarm": upper, "forearm": turn(Z, -10 - 90 * share)}

    left, right = (both_sides(arm(*each)) for each in ((34, 82), (26, 72)))
    return posed(human(), left | {n: q for n, q in right.items() if n.endswith("R")}, frames)


def write_corpus(folder, rows):
    """From (action, split, clip). Each clip gets a file of its own, and its action as a caption."""
    index = ["file,clip,action,split,caption"]
    for number, (action, split, clip) in enumerate(rows):
        skeleton = clip.skeleton
        np.savez(
            folder / f"{number}.npz",
            names=skeleton.names,
            parents=skeleton.parents,
            rest=skeleton.rest,
            rot=(clip.to_local()[0] * 32767).astype(np.int16),
            root=clip.positions[:, 0],
            clip_start=[0, len(clip)],
            clip_name=["a"],
        )
        index.append(f"{number}.npz,a,{action},{split},{action}")
    (folder / "index.csv").write_text("\n".join(index))
    return folder
