"""The likeliest kinds for all bones at once, given the labeller, the names and the user's word."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ..core.arrays import Floats
from ..core.roles import LIMBS, TRUNK
from .labeller import KINDS, PARTS, Opinions
from .limbs import limb_starts
from .names import Hint
from .tokens import Tokens
from .tree import Tree

# In natural logarithms of odds.
_AGAINST_NAME, _AGAINST_USER, _LIMB_ON_LIMB, _NEVER = 2.5, 12.0, 8.0, 1e4
_NUDGES = (0, 1, -1, 2, -2, 3, -3, 4, -4, 6, -6, 9, -9, 14, -14)
_OFF_MIDLINE = 0.02  # in body sizes
# What a bone whose name says one of these can be. Riggers call forelegs and wings arms.
_NAMED_LIMBS = {word: (word,) for word in ("wing", "fin", "tentacle", "leg")} | {"arm": LIMBS}
_GIRDLE_GAP = 0.6  # of its length
_MANY = 99
# For each plan, the least and the most legs, wings, fins and arms.
_PLANS = {
    "biped": {"leg": (2, 2), "arm": (2, _MANY), "fin": (0, 0), "tentacle": (0, 0)},
    "dinosaur": {"leg": (2, 2), "wing": (0, 0), "fin": (0, 0), "tentacle": (0, 0)},
    "bird": {"leg": (0, 2), "wing": (2, _MANY), "arm": (0, 0), "fin": (0, 0)},
    "quadruped": {"leg": (4, 4), "wing": (0, 0), "fin": (0, 0), "tentacle": (0, 0)},
    "dragon": {"leg": (4, 4), "wing": (2, _MANY), "fin": (0, 0)},
    "arthropod": {"leg": (6, _MANY), "fin": (0, 0), "tentacle": (0, 0)},
    "fish": dict.fromkeys(("leg", "arm", "wing", "tentacle"), (0, 0)),
    "serpent": dict.fromkeys(LIMBS, (0, 0)),
}


def _transition(parent: str, child: str) -> float:
    if child == "root":
        return 0.0 if parent == "root" else -_NEVER
    if parent in LIMBS:
        return 0.0 if child in (parent, "other") else -_LIMB_ON_LIMB if child in LIMBS else -_NEVER
    is_free = parent in ("root", *TRUNK) and parent != "jaw"
    is_allowed = is_free or child in ("face", "other") or (parent != "other" and child == "jaw")
    return 0.0 if is_allowed else -_NEVER


_TRANSITIONS = np.array([[_transition(parent, child) for child in KINDS] for parent in KINDS])
_AT_THE_ROOT = np.where(np.isin(KINDS, ("root", "spine", "neck", "head", "tail")), 0, -_NEVER)


def kinds_that_fit(hint: Hint) -> tuple[str, ...]:
    """What a bone off the midline can be, if its name plainly says that it is part of a limb."""
    if hint.says("helper", "dressing", "face", "prop", "tail", "spine", "head", "jaw", "mouth"):
        return ()
    fits = next((kinds for word, kinds in _NAMED_LIMBS.items() if hint.says(word)), ())
    return (*fits, "arm") if fits == ("leg",) and hint.says("front") else fits


def labelled(
    tokens: Tokens, seen: Tree, opinions: Opinions, said: Mapping[int, str], plan: str = ""
) -> Tree:
    """`seen` is the tokens' tree at unit size, facing -Y. `said` are kinds, by joint."""
    scores = np.log(opinions.kinds.mean(axis=0) + 1e-9)
    for row, joint in enumerate(tokens.joints):
        is_beside = np.abs(seen.points[tokens.landmarks[row, ::2], 0]).max() > _OFF_MIDLINE
        if is_beside and (fits := kinds_that_fit(seen.hints[joint])):
            scores[row] -= _AGAINST_NAME * np.array([kind not in fits for kind in KINDS])
    for joint, kind in said.items():
        if joint in tokens.joints:
            scores[tokens.rows[joint], KINDS.index(kind)] += _AGAINST_USER
    parts = [PARTS[best] for best in opinions.parts.mean(axis=0).argmax(axis=-1)]
    stems = frozenset(j for j, part in zip(tokens.joints, parts, strict=True) if part == "stem")
    digits = frozenset(j for j, row in tokens.rows.items() if parts[row] == "digit")

    def decoded(scores: Floats) -> Tree:
        best = _best_path(tokens, scores)
        kinds = {joint: KINDS[best[row]] for joint, row in tokens.rows.items()}
        tree = replace(seen, kinds=kinds, stems=stems, digits=digits)
        return _without_loose_girdles(_with_shared_stems_as_trunk(tree))

    for kind, (least, most) in sorted(_PLANS.get(plan, {}).items(), key=lambda each: each[1][1]):
        column = np.equal(KINDS, kind)
        for nudge in _NUDGES if most else (-_NEVER,):
            tree = decoded(scores + nudge * column)
            if least <= sum(tree.kinds[top] == kind for top in limb_starts(tree)) <= most:
                scores = scores + nudge * column
                break
    return decoded(scores)


def _best_path(tokens: Tokens, scores: Floats) -> list[int]:
    """Viterbi's algorithm, on a tree."""
    totals, parents = scores.astype(float), tokens.parents.tolist()
    choices = np.zeros(scores.shape, int)  # [N, the parent's kind]
    for row in range(len(tokens) - 1, 0, -1):
        options = _TRANSITIONS + totals[row]
        choices[row] = options.argmax(axis=1)
        totals[parents[row]] += options.max(axis=1)
    best = [int((totals[0] + _AT_THE_ROOT).argmax())]
    for row in range(1, len(tokens)):
        best.append(int(choices[row, best[parents[row]]]))
    return best


def _without_loose_girdles(tree: Tree) -> Tree:
    """One bone that ends about where a long limb starts is a collarbone beside its arm, and no limb."""
    tops = limb_starts(tree)
    chains = [top for top in tops if tree.bones(tree.children[top])]
    girdles = [
        joint
        for top in tops
        if tree.children[top] and not tree.bones(tree.children[top])
        if any(
            tree.gap(tree.children[top][0], other)
            < _GIRDLE_GAP * min(tree.reach[top], tree.reach[other] / 2)
            for other in chains
        )
        for joint in tree.below(top)
    ]
    return replace(tree, kinds={**tree.kinds, **dict.fromkeys(girdles, "other")})


def _with_shared_stems_as_trunk(tree: Tree) -> Tree:
    """A bone on the midline that carries a left limb and a right one belongs to neither."""
    kinds = dict(tree.kinds)
    for joint in tree.joints:
        below = tree.bones(tree.children[joint])
        if len(below) > 1 and kinds[joint] in LIMBS:
            path = [j for j in tree.path(joint) if kinds[j] in LIMBS]
            across = [tree.points[tree.below(top), 0].mean() for top in below]
            is_shared = min(across) < -_OFF_MIDLINE and max(across) > _OFF_MIDLINE
            if is_shared and np.abs(tree.points[path, 0]).max() < _OFF_MIDLINE:
                kinds |= dict.fromkeys(path, "spine")
    return replace(tree, kinds=kinds)
