"""On its own rig, a clip that slides the legs on the trunk keeps doing so."""

from dataclasses import replace

from ...body.rig import Rig
from ...core.arrays import Floats
from ...core.clip import Clip


def trunk_shift(rig: Rig, clip: Clip) -> Floats:
    """[F, 3] in the body's units. Some clips slide the legs on the trunk, which a Motion drops."""
    actual = (clip.positions[:, rig.joints[0]] - rig.floor_point) / rig.scale
    return actual - rig.read(clip).starts[:, 0]


def with_trunk_shifted(rig: Rig, clip: Clip, shift: Floats | None) -> Clip:
    """The legs stay, if they are free to."""
    tree, tops = (
        rig.anatomy.tree,
        [int(rig.joints[(leg.girdle + leg.segments)[0]]) for leg in rig.body.legs],
    )
    if shift is None or not (tops and all(map(rig.skeleton.can_move, [tree.root, *tops]))):
        return clip
    positions = clip.positions.copy()
    positions[:, sorted(set(tree.joints).difference(*map(tree.below, tops)))] += shift[:, None]
    return replace(clip, positions=positions)
