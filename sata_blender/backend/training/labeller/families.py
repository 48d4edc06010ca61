"""The corpus's rigs with their labels. A family is the rigs that share a skeleton."""

import tomllib
from pathlib import Path
from typing import Any

import numpy as np

from ....motion.core import quat
from ....motion.core.clip import Clip
from ....motion.core.roles import CENTRE, LIMBS, SIDES, TRUNK
from ....motion.files.corpus import Entry, RigFile, read_index
from ....motion.procedural.labelled_rig import TIP, UNKNOWN, Joint, LabelledRig

FAMILIES = Path(__file__).with_name("families.toml")
_TO_FRONT = {"-Y": 0, "+X": -90, "+Y": 180, "-X": 90}  # in degrees
_USUAL_ACTIONS = ("walk", "idle", "run", "fly", "swim")
_FRAMES = 24


def read_families(
    corpus: Path, labels: Path = FAMILIES, *, without_split: str = "", every_action: bool = False
) -> dict[str, list[LabelledRig]]:
    """Each rig comes with its most usual clip or, for training, once for each of its actions."""
    index, families = read_index(corpus), dict[str, list[LabelledRig]]()
    for entry in tomllib.loads(labels.read_text("utf-8"))["family"]:
        names = entry["rigs"].split()
        for name in (name for name in names if f"{name}.npz" in index):
            if (clips := index[f"{name}.npz"])[0].split != without_split:
                file = RigFile(corpus / clips[0].file)
                chosen = _one_of_each_action(clips)[: None if every_action else 1]
                rigs = [_labelled(file.clip(each.clip).thinned(_FRAMES), entry) for each in chosen]
                families.setdefault(entry.get("family", names[0]), []).extend(rigs)
    return families


def _one_of_each_action(clips: list[Entry]) -> list[Entry]:
    """The most usual first."""
    firsts = {each.action: each for each in reversed(clips)}
    actions = dict.fromkeys([*_USUAL_ACTIONS, *(each.action for each in clips)])
    return [firsts[action] for action in actions if action in firsts]


def _labelled(clip: Clip, entry: dict[str, Any]) -> LabelledRig:
    clip = clip.turned(quat.yaw(np.radians(_TO_FRONT[entry.get("faces", "-Y")])))
    skeleton, joints = clip.skeleton, list[Joint]()
    for index, (name, parent) in enumerate(zip(skeleton.names, skeleton.parents, strict=True)):
        kind = "other" if skeleton.children[index] else TIP
        joints.append(Joint(name, skeleton.rest[index], kind, follows=index))
        if parent >= 0:
            joints[parent].adopt(joints[-1])
    by_name = {joint.name.replace(" ", "~"): joint for joint in joints}
    # A quadruped's forelegs are called arms.
    has_forelegs = {"arm", "leg"} <= set(entry.get("stands", "").split())
    for side in (CENTRE, *SIDES):
        for chain, names in entry.get(side, {}).items():
            for joint in (by_name[name] for name in names.split()):
                joint.kind = "leg" if chain == "arm" and has_forelegs else chain
                if chain in LIMBS:
                    joint.part, joint.side = "main", side
                    joint.chains = (chain, *entry.get("also", {}).get(chain, "").split())
    _label_the_rest(joints)
    for name in entry.get("either", "").split():
        for joint in (joint for joint in by_name[name].below() if joint.kind != TIP):
            joint.kind, joint.part, joint.chains = UNKNOWN, "", ()
    return LabelledRig(joints[0], clip)


def _label_the_rest(joints: list[Joint]) -> None:
    """Bones that are not listed follow from those above and below them."""
    for joint in (joint for joint in joints if joint.kind == "other"):
        below = [each for each in joint.below() if each.kind in TRUNK or each.part == "main"]
        above = joint.parent or Joint("", joint.point, "root")
        if above.part in ("main", "digit"):
            is_between = any(each.part == "main" for each in below)
            joint.kind, joint.part = above.kind, "main" if is_between else "digit"
        elif below and below[0].part and len({each.side for each in below}) == 1:
            joint.kind, joint.part = below[0].kind, "stem"
        elif below and len(joint.bones) == 1 and above.kind == "root":
            joint.kind = "root"
        elif below:
            is_in_head = above.kind in ("neck", "head") and below[0].kind in ("head", "jaw")
            joint.kind = UNKNOWN if is_in_head else "spine"
        elif above.kind in ("head", "jaw", "face"):
            joint.kind = "face"
