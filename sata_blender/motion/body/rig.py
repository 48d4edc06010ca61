"""Ties a rig's own joints to its body, to carry motion from one to the other."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...errors import SataError
from ..anatomy import Anatomy, analyse
from ..anatomy.hands import palm_of
from ..anatomy.poses import is_no_body
from ..core import quat
from ..core.arrays import LEVEL, UP, Floats, Ints, length
from ..core.clip import Clip, Skeleton
from ..core.skin import NEUTRAL_BONE, OFF_THE_FLOOR
from .at_rest import body_at_rest, is_only_a_foot, palms_of
from .body import Body, Chain, Motion
from .landing import is_in_flight, with_legs_lowered
from .rest_pose import in_true_rest_pose
from .root_path import RootPath
from .stance import in_its_shoes, stand_on_soles, take_stance

_SAME_PLACE = 1e-4  # in body sizes
_STRAY_SKIN = 0.01  # of all vertices: automatic weights leave a few on any bone
_SAMPLED_FRAMES = 400


@dataclass(frozen=True, eq=False)
class Rig:
    anatomy: Anatomy
    body: Body
    joints: Ints  # [B] the skeleton's joint for each bone of the body
    stance: Floats  # [B, 4] from the rest pose in the world to the stance
    scale: float  # the world's units in one of the body's
    sample: Clip  # the rig as its file has it, with a few of its own frames

    @classmethod
    def of(cls, sample: Clip | Skeleton) -> "Rig":
        """The frames of a clip matter only where its rest pose leaves a doubt."""
        clip = sample if isinstance(sample, Clip) else Clip.at_rest(sample)
        return cls.from_anatomy(analyse(clip), clip)

    @classmethod
    def from_anatomy(cls, anatomy: Anatomy, clip: Clip) -> "Rig":
        has_skin = anatomy.skeleton.skinned is not None  # a squid is modelled as a bundle
        if not has_skin and is_no_body(anatomy.skeleton) and not _stands(body_at_rest(anatomy)[0]):
            raise SataError(
                f"The rest pose of {clip.skeleton.name} is no body, and no frame shows how it "
                "stands: give it some motion of its own, or a reference pose."
            )
        anatomy, clip = in_true_rest_pose(anatomy, clip), clip.thinned(_SAMPLED_FRAMES)
        at_rest, joints = body_at_rest(anatomy)
        standing, rotations = take_stance(
            at_rest,
            palms_of(anatomy, joints),
            {leg.bones[0] for leg in at_rest.legs if is_only_a_foot(anatomy, joints[leg.bones[0]])},
        )
        if (mechanics := anatomy.skeleton.mechanics) and anatomy.skeleton.axes is not None:
            axes = quat.mul(quat.yaw(-anatomy.facing), anatomy.skeleton.axes[joints])
            held = quat.conjugated(mechanics.held[joints], axes)
            standing, rotations = in_its_shoes(standing, rotations, held)
        body, size = standing.normalised()
        stance = quat.mul(rotations, quat.yaw(-anatomy.facing))
        scale = size * anatomy.size
        rig = cls(anatomy, body, np.array(joints), stance, scale, clip)
        from_frames = anatomy.reading.pose in ("frames", "evened")
        if anatomy.skeleton.skinned is not None and not from_frames:
            return rig  # a mesh was modelled standing on its soles
        return rig._standing_as(*stand_on_soles(rig.read(clip), from_frames=from_frames))

    def _standing_as(self, standing: Body, rotations: Floats) -> "Rig":
        body, size = standing.normalised()
        stance = quat.mul(rotations, self.stance)
        return replace(self, body=body, stance=stance, scale=self.scale * size)

    @cached_property
    def landed(self) -> "Rig":
        """On its legs, if it was modelled in flight."""
        return self._standing_as(*with_legs_lowered(self.body)) if is_in_flight(self.body) else self

    @property
    def original(self) -> Skeleton:
        return self.sample.skeleton

    @property
    def rest_correction(self) -> Floats:
        """[J, 4] from the original's rest pose to the one that `skeleton` stands in."""
        return self.anatomy.reading.correction

    @property
    def skeleton(self) -> Skeleton:
        return self.anatomy.skeleton

    @cached_property
    def bone_of(self) -> dict[int, int]:
        return {joint: bone for bone, joint in enumerate(self.joints.tolist())}

    @cached_property
    def turning_joints(self) -> Ints:
        """[B] the joint that has all of each bone's rotation: its own, or for a wrist the palm."""
        found, anatomy = self.joints.copy(), self.anatomy
        for arm in (x for x in self.body.limbs if x.role.chain == "arm" and not x.bears_weight):
            for bone in arm.foot[-1:]:
                wrist = int(self.joints[bone])
                found[bone] = palm_of(anatomy.tree, wrist, anatomy.hands.get(wrist))
        return found

    def bone_name(self, bone: int) -> str:
        return self.skeleton.names[self.joints[bone]]

    @cached_property
    def floor_point(self) -> Floats:
        """The point of the floor over which the rig stands."""
        root_position = self.body.root_weights @ self.skeleton.rest[self.joints]
        soles = [self.joints[limb.sole[-1]] for limb in self.body.legs]
        tree = self.anatomy.tree
        lowest = min(tree.points[tree.below(int(j)), 2].min() for j in soles) if soles else 0.0
        if not soles and self.body.has_upright_chest:  # its arms hang lower than it rests
            lowest = (
                tree.points[self.joints[0], 2]
                - self.body.starts[0, 2] * self.scale / self.anatomy.size
            )
        floor = self.skeleton.rest[tree.root, 2]
        floor += (lowest - tree.points[tree.root, 2]) * self.anatomy.size
        given = self.skeleton.floor
        return np.asarray(root_position * LEVEL + UP * (floor if given is None else given))

    @cached_property
    def roots(self) -> list[int]:
        """The joints above the body, from the top down."""
        return self.skeleton.ancestors(self.top_joint)[::-1]

    @cached_property
    def top_joint(self) -> int:
        """What the roots must stay with: the body's first joint, or one that is connected to them.

        A bone above the hips that has skin, and is not on the floor, goes with them too.
        """
        skeleton, root = self.skeleton, self.anatomy.tree.root
        above, own = skeleton.ancestors(root), [*self.anatomy.tree.joints, *self._links]
        tied = [j for j in own if not skeleton.can_move(j) and skeleton.parents[j] in above]
        high = (self.floor_point[2] + skeleton.rest[root, 2]) / 2
        skin, raised = skeleton.skin, [j for j in reversed(above) if skeleton.rest[j, 2] > high]
        flesh = [j for j in raised if skin and np.mean(skin.joints[:, 0] == j) > _STRAY_SKIN]
        return next(iter(flesh + tied), root)

    @cached_property
    def free_roots(self) -> list[int]:
        """Those that the hips can leave. One that they are connected to must go where they go."""
        below = [*self.roots[1:], self.top_joint]
        free = [place for place, joint in enumerate(below, 1) if self.skeleton.can_move(joint)]
        return self.roots[: max(free, default=0)]

    @cached_property
    def root_point(self) -> Floats:
        """What the root turns about. Without one, that is the floor amid the feet."""
        base = quat.rotate(quat.yaw(self.anatomy.facing), self.body.base) * self.scale
        return self.skeleton.rest[self.roots[0]] if self.free_roots else self.floor_point + base

    @cached_property
    def rest_vectors(self) -> Floats:
        """[B, 3] along each bone in the original's rest pose, in the world."""
        to_stance = quat.mul(self.stance, self.rest_correction[self.joints])
        return quat.rotate(quat.inverse(to_stance), self.body.vectors) * self.scale

    @cached_property
    def joint_places(self) -> Floats:
        """[B, 3] each bone's own joint from its start, in the stance."""
        return self.body.vectors * np.isin(self.joints, self.anatomy.inward_bones)[:, None]

    @cached_property
    def end_joints(self) -> Ints:
        """[B] the joint at each bone's end, or -1 where it ends at a tip or between joints."""
        aims = [self.anatomy.aims[joint] for joint in self.joints.tolist()]
        ends, rest = np.array([own[0] for own in aims]), self.original.rest
        is_there = (
            length(rest[ends] - rest[self.joints] - self.rest_vectors) < _SAME_PLACE * self.scale
        )
        return np.where(is_there & [bool(self.skeleton.children[end]) for end in ends], ends, -1)

    def corrected_rotations(self, clip: Clip) -> Floats:
        """The clip's rotations [F, J, 4], away from the pose that `skeleton` stands in."""
        return quat.mul(clip.rotations, quat.inverse(self.rest_correction))

    def read(self, clip: Clip) -> Motion:
        """The body's motion, measured from `home`."""
        rotations = self.corrected_rotations(clip)[:, self.turning_joints]
        for limb in self.body.limbs:
            # A limb that stretches, or has bones in between, points at its next joint all the same.
            for bone in limb.segments + ([] if limb.bears_weight else limb.foot):
                joint, aims = self.joints[bone], self.anatomy.aims[self.joints[bone]]
                is_own = joint == self.turning_joints[bone]
                if is_own and len(aims) == 1 and aims[0] not in self.anatomy.tree.tips:
                    rest = self.skeleton.rest[aims[0]] - self.skeleton.rest[joint]
                    actual = clip.positions[:, aims[0]] - clip.positions[:, joint]
                    mend = quat.between(quat.rotate(rotations[:, bone], rest), actual)
                    rotations[:, bone] = quat.mul(mend, rotations[:, bone])
        root_position = self.body.root_weights @ clip.positions[:, self.joints]
        bone_rotations = quat.mul(rotations, quat.inverse(self.stance))
        return Motion(
            self.body, bone_rotations, (root_position - self.floor_point) / self.scale, clip.fps
        )

    def rotations(self, motion: Motion) -> Floats:
        """[F, J, 4] for the skeleton: each joint of the body's tree turns with its bone."""
        rotations = quat.identity(len(motion), len(self.skeleton))
        joints = self.anatomy.tree.joints
        rotations[:, joints] = quat.mul(motion.rotations, self.stance)[:, self.drivers[joints]]
        return rotations

    def leading_joints(self) -> set[int]:
        """The body's bones, its loose pieces, and all joints that lie between those and a root."""
        tree, parents = self.anatomy.tree, self.skeleton.parents
        loose = [joint for joint, parent in tree.parent.items() if parents[joint] != parent]
        own = self.joints.tolist() + loose + self._neutral
        return {*own, *(above for joint in own for above in self.skeleton.ancestors(joint))}

    @cached_property
    def _neutral(self) -> list[int]:
        """glTF's bone for vertices without weights, unless those are a stand on the floor."""
        skeleton, floor = self.skeleton, self.floor_point[2] + OFF_THE_FLOOR * self.scale
        if NEUTRAL_BONE not in skeleton.names or skeleton.flesh is None:
            return []
        joint = skeleton.names.index(NEUTRAL_BONE)
        return [joint] if (skeleton.rest + skeleton.flesh)[joint, 2] > floor else []

    @cached_property
    def _held(self) -> dict[int, int]:
        """The joints outside the body that go with one of its bones.

        Those are its links, what lies under its roots, and what holds the vertices without weights.
        """
        root, pelvis = self.anatomy.tree.root, int(self.joints[self.body.pelvis])
        under_the_roots = [j for j in self.skeleton.ancestors(root) if j not in self.roots]
        found = dict.fromkeys(self._neutral, pelvis) | dict.fromkeys(under_the_roots, root)
        return self._links | found

    @cached_property
    def _links(self) -> dict[int, int]:
        """What a loose bone is connected to, short of the roots, and what that goes with."""
        skeleton, tree, found = self.skeleton, self.anatomy.tree, dict[int, int]()
        taken = {*tree.joints, *skeleton.ancestors(tree.root), -1}
        for joint in tree.bones(tree.joints[1:]):
            link, carrier = joint, tree.parent[joint]
            # A leg's link may be connected to the hips, so it must not swing with the leg.
            holder = carrier if self.anatomy.roles[carrier].chain == "spine" else joint
            while (
                not skeleton.can_move(link) and (link := int(skeleton.parents[link])) not in taken
            ):
                found.setdefault(link, holder)
        return found

    def joints_of(self, chain: Chain) -> set[int]:
        """The chain's own joints, with the fingers, twist bones and all else that ride on it."""
        return {joint for joint in self.anatomy.tree.joints if self.drivers[joint] in chain.bones}

    @cached_property
    def drivers(self) -> Ints:
        """[J] the bone of the body that each joint turns with; the first for those outside it."""
        tree, found, above = self.anatomy.tree, np.zeros(len(self.skeleton), int), {-1: 0}
        for joint in tree.joints:
            above[joint] = self.bone_of.get(joint, above[tree.parent.get(joint, -1)])
        onward: dict[int, int | None] = {}
        for joint in reversed(tree.joints):
            passes_on = joint not in self.bone_of and tree.only_passes_on(joint)
            onward[joint] = (
                onward[tree.children[joint][0]] if passes_on else self.bone_of.get(joint)
            )
            found[joint] = above[joint] if onward[joint] is None else onward[joint]
        return found

    def driver(self, joint: int) -> int:
        return int(self.drivers[joint])

    def write(
        self, motion: Motion, rotations: Floats | None = None, root: RootPath | None = None
    ) -> Clip:
        """The motion on the rig's own joints. `rotations` are `rotations()`, refined.

        `root` is in the world's units. Without it, the roots stay under the hips.
        """
        skeleton, tree = self.skeleton, self.anatomy.tree
        rotations = self.rotations(motion) if rotations is None else rotations.copy()
        positions = np.zeros((len(motion), len(skeleton), 3))
        for joint in tree.joints[1:]:
            parent = tree.parent[joint]
            offset = skeleton.rest[joint] - skeleton.rest[parent]
            positions[:, joint] = positions[:, parent] + quat.rotate(rotations[:, parent], offset)
        if tail := self.anatomy.inward:
            positions[:, tree.below(tail[-1])] += self._tail_to_hips(rotations, positions)[:, None]
        root_position = motion.root_position * self.scale + self.floor_point
        positions += (root_position - self.body.root_weights @ positions[:, self.joints])[:, None]
        root = root or RootPath((root_position - self.floor_point) * LEVEL, np.zeros(len(motion)))
        for joint, held in self._held.items():
            rotations[:, joint] = rotations[:, held]
            offset = quat.rotate(rotations[:, held], skeleton.rest[joint] - skeleton.rest[held])
            positions[:, joint] = positions[:, held] + offset
        placed = {*tree.joints, *self._held}
        for joint, parent in enumerate(skeleton.parents.tolist()):
            if joint in placed:
                continue
            if joint in self.roots:
                rest, place = self.root_point, self.root_point + root.shifts
                if joint not in self.free_roots:
                    rest, place = skeleton.rest[self.top_joint], positions[:, self.top_joint]
                rotations[:, joint] = root.rotations
                positions[:, joint] = place + quat.rotate(
                    root.rotations, skeleton.rest[joint] - rest
                )
            elif parent < 0:
                positions[:, joint] = skeleton.rest[joint]
            else:
                rotations[:, joint] = rotations[:, parent]
                offset = quat.rotate(rotations[:, parent], skeleton.offsets[joint])
                positions[:, joint] = positions[:, parent] + offset
        return Clip(self.original, quat.mul(rotations, self.rest_correction), positions, motion.fps)

    def _tail_to_hips(self, rotations: Floats, positions: Floats) -> Floats:
        """[F, 3] the shift that keeps an inward tail's base on the bone that carries it."""
        anatomy, rest = self.anatomy, self.skeleton.rest
        (end, inner), tree = anatomy.inward[:2], anatomy.tree
        inward = quat.rotate(quat.yaw(anatomy.facing), tree.points[end] - tree.points[inner])
        base = rest[inner] + inward * anatomy.size
        held, free = (
            positions[:, joint] + quat.rotate(rotations[:, joint], base - rest[joint])
            for joint in (tree.parent[anatomy.inward[-1]], inner)
        )
        return held - free


def _stands(body: Body) -> bool:
    """Whether its legs go down from the hips and its head goes up, however slim it is."""
    heads = body.ends[body.chain("head"), 2] - body.root_position[2]
    return bool(body.legs and body.root_position[2] > body.leg_length / 2 and np.any(heads > 0))
