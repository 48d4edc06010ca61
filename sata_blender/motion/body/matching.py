"""Which of the source's bones each bone of a target answers to, by role and place in the chain."""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Bools, Floats, Ints, dot, length, unit
from .body import Body, Chain, Limb
from .poses import Poses

Links = dict[int, tuple[int, int, float]]


@dataclass(frozen=True, eq=False)
class Match:
    """For each target bone, a point between two source bones. Unmatched bones copy their parent."""

    first: Ints
    second: Ints
    share: Floats
    found: Bools

    def rotations(self, source: Floats) -> Floats:
        """The target's rotations [..., B, 4], from the source's."""
        first, second = source[..., self.first, :], source[..., self.second, :]
        second = second * np.where(dot(first, second) < 0, -1.0, 1.0)[..., None]
        return unit(first + (second - first) * self.share[:, None])


def copy_rotations(source: Poses, target: Body) -> Poses:
    """The source's rotations on the matching bones of the target."""
    contacts = np.zeros((*source.root.shape[:-1], len(target)))
    for limb in target.legs:
        if other := counterpart(source.body, limb):
            contacts[..., limb.sole] = source.contacts[..., other.sole[-1:]]
    return Poses(
        target, match(source.body, target).rotations(source.rotations), source.root, contacts
    )


def counterpart(source: Body, limb: Limb) -> Limb | None:
    """The source's limb of the same kind and side, with the nearest number."""
    role = limb.role
    same = [o for o in source.limbs if (o.role.chain, o.role.side) == (role.chain, role.side)]
    return min(same, key=lambda other: abs(other.role.number - role.number), default=None)


def match(source: Body, target: Body) -> Match:
    count = len(target)
    if source.roles == target.roles:
        return Match(np.arange(count), np.arange(count), np.zeros(count), np.ones(count, bool))
    links = _match_trunk(source, target)
    for limb in target.limbs:
        if other := counterpart(source, limb):
            links |= _match_limb(source, other, target, limb)
    return _completed(links, source, target)


def match_chain(source: Body, theirs: Chain, target: Body, ours: Chain) -> Match:
    """For one chain, driven by any other."""
    if theirs.limb and ours.limb:
        return _completed(_match_limb(source, theirs.limb, target, ours.limb), source, target)
    links = _along(source, theirs.main, target, ours.main)
    rest = ours.limb.foot + ours.limb.feathers if ours.limb else []
    return _completed(links | dict.fromkeys(rest, links[ours.main[-1]]), source, target)


def _completed(links: Links, source: Body, target: Body) -> Match:
    count = len(target)
    found = np.array([bone in links for bone in range(count)])
    for bone, parent in enumerate(target.parents.tolist()):
        links.setdefault(bone, links.get(parent, (source.pelvis, source.pelvis, 0.0)))
    first, second, share = zip(*(links[bone] for bone in range(count)), strict=True)
    return Match(np.array(first), np.array(second), np.array(share), found)


def places(body: Body, bones: list[int]) -> Floats:
    """Where the middle of each bone lies along their chain, from 0 to 1."""
    lengths = body.lengths[bones] + 1e-6
    return (np.cumsum(lengths) - lengths / 2) / lengths.sum()


def _spread(theirs: list[int], their_places: Floats, ours: list[int], our_places: Floats) -> Links:
    if not theirs:
        return {}
    at = np.interp(our_places, their_places, np.arange(len(theirs)))
    return {
        bone: (theirs[int(place)], theirs[min(int(place) + 1, len(theirs) - 1)], place % 1)
        for bone, place in zip(ours, at.tolist(), strict=True)
    }


def _along(source: Body, theirs: list[int], target: Body, ours: list[int]) -> Links:
    if len(theirs) == len(ours):
        return {bone: (other, other, 0.0) for bone, other in zip(ours, theirs, strict=True)}
    if not theirs or not ours:
        return {}
    return _spread(theirs, places(source, theirs), ours, places(target, ours))


def _spine(body: Body) -> tuple[list[int], Floats]:
    """The spine's bones and their places, from the pelvis (0) to the end of the chest (1)."""
    bones = [bone for bone in body.chain("spine") if body.roles[bone].part != "pelvis"]
    axis = body.ends[body.chest] - body.root_position
    middles = (body.starts[bones] + body.ends[bones]) / 2 - body.root_position
    along = np.clip(middles @ axis / max(float(length(axis)) ** 2, 1e-9), 0.01, 1.5)
    order = np.argsort(along, kind="stable")
    return [body.pelvis, *(bones[i] for i in order)], np.concatenate([[0.0], along[order]])


def _match_trunk(source: Body, target: Body) -> Links:
    theirs, their_places = _spine(source)
    ours, our_places = _spine(target)
    if len(ours) == 1:  # a trunk in one piece leans as the middle of the source's does
        our_places = np.array([0.5])
    links = _spread(theirs, their_places, ours, our_places)
    links |= {bone: links[target.pelvis] for bone in target.chain("spine") if bone not in links}
    for chain in ("neck", "head", "jaw", "tail"):
        links |= _along(source, source.chain(chain), target, target.chain(chain))
    if source.backbone:  # riggers disagree on where a fish's tail begins
        links |= _along(source, source.backbone, target, target.backbone)
    top = (source.chain("head") or source.chain("neck")[-1:] or [source.chest])[0]
    neck = target.chain("neck")
    if not source.chain("neck") and neck:
        links |= _spread([source.chest, top], np.array([0.0, 1.0]), neck, places(target, neck))
    return dict.fromkeys(target.chain("head"), (top, top, 0.0)) | links


def _match_limb(source: Body, other: Limb, target: Body, limb: Limb) -> Links:
    links = _along(source, other.segments, target, limb.segments)
    links |= _along(source, other.girdle, target, limb.girdle)
    links |= _along(source, other.foot[:1] or other.segments[-1:], target, limb.foot[:1])
    links |= _along(source, other.foot[1:], target, limb.foot[1:])
    return links | _along(source, other.feathers, target, limb.feathers)
