"""Take the bind pose from humans' clips, and score how well their standing pose is worked out.

Run it as `python -m tools.score_rest_poses --data CORPUS`.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import tyro

from sata_blender.backend.training.data.dataset import read_clips
from sata_blender.errors import SataError
from sata_blender.motion.anatomy.poses import posed_points
from sata_blender.motion.body.rig import Rig
from sata_blender.motion.core import quat
from sata_blender.motion.core.arrays import FORWARD, LEFT, UP, Floats, cross, length, reject, unit
from sata_blender.motion.core.clip import Clip

_SHORTEST, _LONGEST, _CLIPS_EACH = 10, 300, 8  # the first two in frames
_PARTS = "spine", "head", "arm", "hand", "leg", "foot"


def _axes(rig: Rig) -> Floats:
    """[J, 4] as a rigger lays them: X along the bone, and Z to the left when it stands."""
    skeleton = rig.original
    along = np.array([skeleton.offsets[below[0]] if below else UP for below in skeleton.children])
    along[rig.joints] = rig.rest_vectors
    along = unit(np.where(length(along)[:, None] > 0, along, UP))
    left, ahead = (quat.rotate(quat.inverse(rig.stance[rig.drivers]), x) for x in (LEFT, FORWARD))
    left, ahead = reject(left, along), reject(ahead, along)
    across = unit(np.where((length(left) > length(ahead) / 2)[:, None], left, ahead))
    return quat.from_matrix(np.stack([along, cross(across, along), across], axis=-1))


def _without_bind_pose(rig: Rig, clip: Clip) -> Iterator[tuple[str, Clip]]:
    axes = _axes(rig)
    for title, own in (("Its first frame", axes), ("The same, without bone axes", None)):
        saved = replace(clip, skeleton=replace(clip.skeleton, axes=own))
        yield title, saved.resting_as(clip.rotations[0], clip.positions[0])
    offsets = np.median(clip.to_local()[1], axis=0)
    points = posed_points(clip.skeleton, quat.inverse(axes), offsets)
    yield "All bones along one axis", clip.resting_as(quat.inverse(axes), points - points[0])


def _limbs(rig: Rig) -> set[tuple[object, ...]]:
    return {(x.label, x.bears_weight, *rig.joints[x.segments]) for x in rig.body.limbs}


def _misses(true: Rig, clip: Clip, saved: Clip) -> list[float] | None:
    """Each part's mean error of rotation in degrees, or None if the body is misread."""
    try:
        rig = Rig.of(saved)
    except SataError:
        return None
    if rig.body.plan != "biped" or _limbs(rig) != _limbs(true):
        return None
    ours, theirs, found = rig.read(saved).rotations, true.read(clip).rotations, defaultdict(list)
    for bone, (joint, role) in enumerate(zip(true.joints, true.body.roles, strict=True)):
        if joint in rig.bone_of and role.part not in ("girdle", "toe"):
            end = {"arm": "hand", "leg": "foot"}.get(role.chain) if role.part == "end" else None
            apart = quat.relative(theirs[:, bone], ours[:, rig.bone_of[joint]])
            found[end or role.chain].append(np.degrees(quat.angle(apart)).mean())
    return [float(np.mean(found[part] or np.nan)) for part in _PARTS]


def main(data: Path, split: str = "test-rig") -> None:
    """The truth is the same clip as it is read with its own rest pose."""
    rows = defaultdict(list)
    for rig, clips in read_clips(data, split):
        is_human = rig.body.plan == "biped" and all(x.segments[1:] for x in rig.body.limbs)
        long = [clip for _, clip in clips if len(clip) >= _SHORTEST and is_human]
        for place in np.random.default_rng(0).permutation(len(long))[:_CLIPS_EACH]:
            clip = long[place].frames(slice(1, _LONGEST))  # the first may be a T-pose
            for title, saved in _without_bind_pose(rig, clip):
                rows[title].append(_misses(rig, clip, saved))
    print("| rest pose | read rightly |", " | ".join(_PARTS), "|")
    print("| --- " * (len(_PARTS) + 2) + "|")
    for title, misses in rows.items():
        right = [each for each in misses if each]
        means = " | ".join(f"{mean:.0f}" for mean in np.nanmean(right, axis=0))
        print(f"| {title} | {len(right)} of {len(misses)} | {means} |")


if __name__ == "__main__":
    tyro.cli(main)
