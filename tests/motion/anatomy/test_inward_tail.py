from dataclasses import replace

import numpy as np
import pytest

from sata_blender.motion import anatomy
from sata_blender.motion.body.matching import copy_rotations
from sata_blender.motion.body.rig import Rig
from sata_blender.motion.body.rig_skin import bones_of
from sata_blender.motion.core import quat
from sata_blender.motion.core.annotations import Annotation
from sata_blender.motion.core.arrays import length
from sata_blender.motion.core.roles import Role
from sata_blender.motion.core.skin import SkinSample
from sata_blender.motion.procedural.skeletons import dog
from sata_blender.motion.retarget.pipeline import retarget
from tests.support import X, Z, at, from_joints, joints_of, posed, rotation, turn, walk

TAIL = [name for name in dog().names if name.startswith("tail")]


def turned_round(carrier):
    """The dog, with a tail whose joints are in the same places and in the other order."""
    joints, inward = joints_of(dog()), TAIL[::-1]
    joints |= {"root": (None, (0, 0, 0)), "hips": ("root", joints["hips"][1])}
    joints |= {f"{place}": (f"{place - 1}", joints[name][1]) for place, name in enumerate(inward)}
    joints |= {
        "0": (carrier, joints[inward[0]][1]),
        f"{len(TAIL) - 1}": (f"{len(TAIL) - 2}", joints["hips"][1]),
    }
    skeleton = from_joints("Dog", {name: each for name, each in joints.items() if name not in TAIL})
    return replace(skeleton, movable=np.ones(len(skeleton), bool))


@pytest.mark.parametrize("carrier", ["root", "hips"])
def test_a_tail_that_runs_inward_moves_from_the_hips_outward(carrier):
    rig, wagging = Rig.of(turned_round(carrier)), walk(dog(), cycles=1, tail_pitch=1.0)
    plain, tail = Rig.of(dog()), rig.body.chain("tail")
    assert [rig.bone_name(bone) for bone in tail] == [f"{n}" for n in range(len(TAIL) - 1)][::-1]
    assert (rig.body.vectors[tail, 1] > 0).all()
    motion, order = plain.read(wagging), []
    for role in rig.body.roles:
        order.append(
            next(b for b, x in enumerate(plain.body.roles) if x == role and b not in order)
        )
    motion = replace(motion, body=rig.body, rotations=motion.rotations[:, order])
    clip = rig.write(motion)
    assert length(at(clip, f"{len(TAIL) - 1}") - at(clip, "hips")).max() < 1e-6
    tip = motion.ends[:, tail[-1]] * rig.scale + rig.floor_point
    assert length(at(clip, "0") - tip).max() < 1e-6
    assert (at(clip, "0") - at(clip, "hips"))[:, 2].min() > 0.1
    assert np.allclose(rig.read(clip).ends, motion.ends)
    assert np.ptp(bones_of(rig).surface.points, axis=0).max() == pytest.approx(1, abs=0.02)


def wagged(skeleton):
    return retarget(walk(dog(), cycles=1, tail_pitch=1.0), Rig.of(skeleton), copy_rotations)


@pytest.mark.parametrize("bone", ["0", "3"], ids=["outermost", "innermost"])
@pytest.mark.parametrize(
    "note",
    [Annotation(left_out=True), Annotation("tail", Role("tail")), Annotation(limit=5)],
    ids=["left out", "called a tail", "limited"],
)
def test_it_stays_on_whatever_the_user_says_of_a_bone(bone, note):
    skeleton = replace(turned_round("hips"), annotations={bone: note})
    result, rig = wagged(skeleton), Rig.of(skeleton)
    assert not result.failures
    assert length(at(result.clip, "4") - at(result.clip, "hips")).max() < 0.02
    assert rig.body.roles[rig.body.chain("tail")[0]].part == "base"
    if note.limit:
        turns = (rotation(result.clip, name) for name in (bone, {"0": "1", "3": "hips"}[bone]))
        assert np.degrees(quat.angle(quat.relative(*turns))).max() < 5.1


@pytest.mark.parametrize(
    "changes",
    [
        {
            "body": (None, (0, 0.02, 0.53)),
            "hips": ("body", joints_of(dog())["hips"][1]),
            "belly": ("spine1", (0, 0.15, 0.48)),
            "belly_end": ("belly", (0, 0.02, 0.49)),
        },
        {
            "hips": (None, (0, 0.2, 0.6)),
            "spine1": ("hips", (0, 0.1, 0.58)),
            "tail1": ("hips", (0, 0.38, 0.6)),
            "tail2": ("tail1", (0, 0.42, 0.68)),
            "tail3": ("tail2", (0, 0.36, 0.75)),
            "tail4": ("tail3", (0, 0.27, 0.72)),
            "tail4_end": ("tail4", (0, 0.22, 0.635)),
        },
    ],
    ids=["a belly that ends by a master bone", "a tail that curls back to the hips"],
)
def test_other_chains_are_not_turned_round(changes):
    skeleton = from_joints("Dog", joints_of(dog()) | changes)
    rig = Rig.of(replace(skeleton, movable=np.ones(len(skeleton), bool)))
    assert [rig.bone_name(bone) for bone in rig.body.chain("tail")] == TAIL[:-1]


def test_one_that_is_missed_tears_its_skin_and_fails_the_check(monkeypatch):
    skeleton = turned_round("root")
    pairs = np.tile([skeleton.names.index(name) for name in ("hips", "3") * 2], (4, 1))
    points = joints_of(skeleton)["hips"][1] + np.outer([-2, -1, 1, 2], 0.01 * X)
    weights = np.tile([0.5, 0.5, 0, 0], (4, 1))
    skeleton = replace(
        skeleton, skin=SkinSample(pairs, weights, points[:, None] - skeleton.rest[pairs])
    )
    swish = posed(dog(), {"tail1": turn(Z, np.linspace(0, 90, 20))}, 20)
    assert not retarget(swish, Rig.of(skeleton), copy_rotations).failures
    monkeypatch.setattr(anatomy, "find_inward_tail", lambda *_: [])
    report = retarget(swish, Rig.of(skeleton), copy_rotations).report
    assert "hips: tears the skin that it shares with 3 at frame" in report[0]
