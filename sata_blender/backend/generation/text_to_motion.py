"""Turns a prompt into a clip on the target itself, or on a default human."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, lru_cache, partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from ...motion.body.body import Body, Motion
from ...motion.body.landing import is_in_flight
from ...motion.body.poses import NETWORK_FPS, Poses, from_network_rate, to_motion
from ...motion.body.rig import Rig
from ...motion.core import arrays, quat
from ...motion.core.arrays import Floats, Ints, ramp, runs
from ...motion.core.clip import Clip
from ...motion.core.prompts import Prompt, actions_of
from ...motion.core.roles import SIDES
from ...motion.core.take import Take
from ...motion.core.words import mentions
from ...motion.gait.elevation import foot_heights
from ...motion.gait.root_from_feet import root_from_feet
from ...motion.procedural.skeletons import human
from ...motion.retarget.transfer import transfer
from ...paths import WEIGHTS
from ..network.devices import best_device
from ..network.inference import checked_network
from ..network.priors import teachers_of
from ..network.sizes import SIZES
from ..network.tokens import Tokenizer
from ..network.weights import files_stamp, fingerprint
from ..network.windows import Progress
from ..text.embeddings import Embedder
from .files import generator_file, load_generator
from .flight import aloft, lifted
from .gestures import GESTURES, gesture_mix, gesture_parts
from .model import FRAMES_A_STEP
from .rejection_sampling import MOST_DRAWS, PASSABLE, action_score, event_score
from .sampling import draw_tokens
from .vocabulary import OTHER, UNKNOWN

HUMAN = "biped"
_SURE = 0.5  # the least belief in one kind of action, for a prompt to count as known
_JOIN_FRAMES = 12
_HIGHEST_CONTACT = 0.1  # in leg lengths over the take's floor
_ACTED = dict.fromkeys(("attack", "punch", "kick", "bite", "slash"), "strike")
_ACTED |= {"flinch": "hit", "die": "fall", "sit": "sit", "jump": "jump", "fly": "flight"}
_STAND_INS = {"bite": "punch", "attack": "punch", "fly": "stand still"}
_FREE_TO_TURN = ("turn", "dance", OTHER)


@dataclass(frozen=True, eq=False)
class Step:
    """One part of a prompt, as it was understood."""

    text: str
    condition: Tensor
    kind: str
    way: str
    is_once: bool
    is_far: bool
    plans: list[str]  # that have shown it, the best first
    event: str = ""  # that a creature is to find in it, and act out


@cache
def default_human() -> Rig:
    return Rig.of(replace(human(), name="Default human"))


class TextToMotion:
    """The generator is small and runs step by step, so it stays on the CPU."""

    def __init__(self, folder: Path = WEIGHTS) -> None:
        """Weights that come without a generator use the bundled one, since it hands over a clip."""
        own = ((folder, name) for name in SIZES if generator_file(folder, name).exists())
        folder, name = next(own, (WEIGHTS, "compact"))
        self.network = checked_network(folder, name)
        self.tokenizer = Tokenizer.load(folder, name, fingerprint(self.network.model))
        self.generator, self.examples = load_generator(generator_file(folder, name), self.tokenizer)

    def take(
        self,
        prompt: Prompt,
        target: Rig,
        embed: Embedder,
        fps: float = NETWORK_FPS,
        progress: Progress = lambda _: None,
        *,
        raw: bool = False,
    ) -> Take:
        """It starts on frame 1, and faces as the target does. `raw` is the first draw, as it is."""
        both = [
            sorted(self._understand(actions_of(s), embed), key=_is_gesture) for s in prompt.steps
        ]
        steps, rng = [own[0] for own in both], torch.Generator().manual_seed(prompt.seed)
        ends, pause = self._ends(prompt, steps), self._understand(["stand still"], embed)
        gestures = [(own[1:] or pause)[0] for own in both]
        perform = partial(self._perform, ends=ends, target=target, fps=fps, rng=rng, raw=raw)
        clip, notes = perform(steps, progress=progress)
        take = Take(prompt.title, clip, 1, len(clip), notes=notes)
        if not any(is_doubled := [len(own) > 1 for own in both]):
            return take
        other, notes = perform(gestures, progress=progress, by_a_human=True)
        mix = gesture_mix(ends / NETWORK_FPS, is_doubled, np.arange(len(clip)) / fps)
        parts = gesture_parts(default_human().read(other), mix, target.body)
        notes = take.notes + [
            note for note, is_own in zip(notes, is_doubled, strict=True) if is_own
        ]
        notes.append(f"Gave the second action to: {', '.join(parts)}")
        return replace(
            take, blend=(other, mix[:1] if all(is_doubled) else mix), parts=parts, notes=notes
        )

    def _perform(
        self,
        steps: list[Step],
        ends: Ints,
        target: Rig,
        fps: float,
        rng: torch.Generator,
        progress: Progress,
        *,
        raw: bool,
        by_a_human: bool = False,
    ) -> tuple[Clip, list[str]]:
        """Also a note on each step."""
        # A creature acts a human's blow or fall out in its own way. For the rest its own kind
        # performs if it can, and does it plainly. Else a human does.
        is_acted = not raw and target.body.plan != HUMAN and any(s.kind in _ACTED for s in steps)
        steps, tried = list(map(self._for_a_human, steps)) if is_acted else steps, []
        cannot_stand = is_in_flight(target.body)
        own = _body_plans_to_try(steps, HUMAN if is_acted or cannot_stand else target.body.plan)
        for plans in [[HUMAN] * len(steps)] if by_a_human else own:
            source_rig = default_human() if HUMAN in plans else target
            judged_on = None if raw else source_rig.body
            scores, latents = self._sample_steps(steps, plans, ends, judged_on, rng, progress)
            tried.append((scores, latents, plans, source_rig))
            if min(scores) >= PASSABLE:
                break
        scores, latents, plans, source_rig = max(tried, key=lambda each: min(each[0]))
        poses = self.network.decode(latents, source_rig.body)
        poses = poses if raw else _without_drift(root_from_feet(poses, NETWORK_FPS), steps, ends)
        frames = max(round((len(poses.root) - 1) * fps / NETWORK_FPS), 1) + 1
        poses = from_network_rate(poses, fps, frames)
        yaw = target.anatomy.facing + (np.cumsum(poses.root[:, 0]) - poses.root[0, 0]) / fps
        turn = 0.0 if source_rig is target else target.anatomy.facing
        motion = _with_planted_feet(poses, yaw - turn, fps, raw=raw)
        if not raw:
            motion = lifted(
                motion, yaw - turn, _flight(steps, ends, np.arange(frames) / fps), target.body
            )
        clip = source_rig.write(motion).turned(quat.yaw(turn))
        notes = [_note(*each, target) for each in zip(steps, plans, scores, strict=True)]
        return clip, notes

    def understand(self, prompt: Prompt, embed: Embedder) -> list[Step]:
        return self._understand([text for step in prompt.steps for text in actions_of(step)], embed)

    @torch.inference_mode()
    def _understand(self, texts: list[str], embed: Embedder) -> list[Step]:
        embedded = self.examples | embed([text for text in texts if text not in self.examples])
        words, steps = self.generator.vocabulary, []
        for text in texts:
            (condition,), (kinds,), (ways,) = self.generator.prompt_encoder([embedded[text]])
            beliefs = dict(zip(words.kinds, kinds.softmax(dim=0).tolist(), strict=True))
            del beliefs[UNKNOWN]
            kind, way = max(beliefs, key=beliefs.__getitem__), words.ways[int(ways.argmax())]
            way = way if f"{kind} {way}" in words.shown else ""
            alike = [plans for label, plans in words.shown.items() if label.split()[0] == kind]
            plans = words.shown.get(f"{kind} {way}".strip()) or next(iter(alike), words.plans)
            plans = plans[:1] if kind == OTHER else plans
            steps.append(
                Step(text, condition, kind, way, kind in words.once, beliefs[kind] < _SURE, plans)
            )
        return steps

    @torch.inference_mode()
    def _for_a_human(self, step: Step) -> Step:
        """No human bites or flies, so it does what the target will answer with that."""
        stand_in = self.examples.get(_STAND_INS.get(step.kind, ""))
        condition = (
            step.condition if stand_in is None else self.generator.prompt_encoder([stand_in])[0][0]
        )
        plans = step.plans if stand_in is None else [HUMAN]
        return replace(step, condition=condition, plans=plans, event=_ACTED.get(step.kind, ""))

    def _ends(self, prompt: Prompt, steps: list[Step]) -> Ints:
        """The frame before which each step ends, at the network's rate."""
        usual = np.array([self.generator.vocabulary.seconds.get(step.kind, 3.0) for step in steps])
        seconds = np.cumsum(usual) * (prompt.seconds / usual.sum() or 1)
        return (seconds * NETWORK_FPS).round().astype(int) + 1

    def _sample_steps(
        self,
        steps: list[Step],
        plans: list[str],
        ends: Ints,
        body: Body | None,
        rng: torch.Generator,
        progress: Progress,
    ) -> tuple[list[float], Floats]:
        """Each step's `action_score` on `body`, if there is one, and the latents."""
        starts = np.r_[0, ends[:-1] - _JOIN_FRAMES // 2].clip(min=0)
        counts = np.minimum(ends + _JOIN_FRAMES // 2, ends[-1]) - starts
        drawn = []
        for step, plan, frames, end in zip(steps, plans, counts, ends, strict=True):
            progress((end - frames / 2) / ends[-1])
            draw = partial(self._draw, rng, step, plan, frames)
            drawn.append(self._sample_until_accepted(draw, step, body) if body else (1.0, draw()))
        return [score for score, _ in drawn], _joined([own for _, own in drawn], starts)

    def _sample_until_accepted(
        self, draw: Callable[[], Floats], step: Step, body: Body
    ) -> tuple[float, Floats]:
        """The first draw that will do, or else the best, with its `action_score`."""
        tried: list[tuple[float, Floats]] = []
        while len(tried) < MOST_DRAWS and not (tried and tried[-1][0] >= 1):
            poses = self.network.decode(latents := draw(), body)
            score = action_score(poses, step.kind, step.way)
            if step.event not in ("", "flight") and (teachers := teachers_of(self.network)):
                score = event_score(poses, step.event, step.kind, teachers.prior.classifier, score)
            tried.append((score, latents))
        return max(tried, key=lambda each: each[0])

    @torch.inference_mode()
    def _draw(self, rng: torch.Generator, step: Step, plan: str, frames: int) -> Floats:
        """Latents [frames, n] at the network's rate."""
        words = self.generator.vocabulary
        condition = step.condition, words.plans.index(plan), step.is_once
        tokens = draw_tokens(
            self.generator, self.tokenizer, condition, frames // FRAMES_A_STEP + 3, rng
        )
        latents = self.tokenizer.decode(tokens[None])[0].numpy()
        return arrays.smooth(arrays.sample(latents, np.arange(frames) / FRAMES_A_STEP), 0.8)


def cached_text_to_motion(folder: Path) -> TextToMotion:
    """Loaded once, and again when the files change."""
    return _cached(folder, (files_stamp(folder), best_device()))


@lru_cache(maxsize=1)
def _cached(folder: Path, _stamp: object) -> TextToMotion:
    return TextToMotion(folder)


forget_text_to_motion = _cached.cache_clear


def _is_gesture(step: Step) -> bool:
    return step.kind in GESTURES


def _body_plans_to_try(steps: list[Step], own: str) -> list[list[str]]:
    """The body plan for each step, in the order in which to try them. The last gets two rounds."""
    humans = [HUMAN if HUMAN in step.plans else step.plans[0] for step in steps]
    if own == HUMAN or not all(own in step.plans for step in steps):
        return [humans] * 2
    owns = [own] * len(steps)
    return [owns, humans, humans] if set(humans) == {HUMAN} else [owns, owns]


def _joined(parts: list[Floats], starts: Ints) -> Floats:
    """Each step fades into the next where they overlap."""
    whole = parts[0]
    for part, start in zip(parts[1:], starts[1:], strict=True):
        leaving, arriving = whole[start:], part[: len(whole) - start]
        share = ramp(np.linspace(0, 1, len(leaving)), 0, 1)[:, None]
        fade = leaving + share * (arriving - leaving)
        whole = np.concatenate([whole[:start], fade, part[len(fade) :]])
    return whole


def _flight(steps: list[Step], ends: Ints, times: Floats) -> Floats:
    """[F] as `aloft`. A take that opens in flight starts in the air, unless it is to take off."""
    bounds, shares = np.r_[0, ends] / NETWORK_FPS, 0 * times
    for first, stop in runs(np.array([step.kind == "fly" for step in steps])):
        takes_off = first > 0 or mentions(steps[0].text, "off", "takeoff", "up", "away", "wing")
        span = bounds[first], bounds[stop]
        shares += aloft(times, span, takes_off=takes_off, lands=stop < len(steps))
    return shares


def _without_drift(poses: Poses, steps: list[Step], ends: Ints) -> Poses:
    """A step that was not asked to turn ends facing as it began. Small errors add up to a curve."""
    root = poses.root.copy()
    for step, part in zip(steps, np.split(root, ends[:-1]), strict=True):
        if step.way not in SIDES and step.kind not in _FREE_TO_TURN:
            part[:, 0] = part[:, 0] - part[:, 0].mean() if step.is_once else 0
    return replace(poses, root=root)


def _with_planted_feet(poses: Poses, yaw: Floats, fps: float, *, raw: bool) -> Motion:
    """With the feet held where the decoder says that they are down, which no later step knows."""
    motion = to_motion(poses, yaw, fps)
    if raw:
        return motion
    legs = poses.body.legs
    is_down = poses.contacts[:, [leg.sole[-1] for leg in legs]] > 0.5
    if legs:  # in a short jump the decoder may never let go of the floor
        heights = foot_heights(motion)
        is_down &= heights < np.percentile(heights.min(axis=1), 25) + _HIGHEST_CONTACT
    contacts = {
        leg.label: [(a, b) for a, b in runs(flags) if b - a > 0.05 * fps]
        for leg, flags in zip(legs, is_down.T, strict=True)
    }
    held = transfer(motion, poses.body, lambda same, _: same, contacts=contacts)
    return replace(held, elevation=0 * held.elevation).result()  # nothing asked for a platform


def _note(step: Step, plan: str, score: float, target: Rig) -> str:
    known = f"{step.kind} {step.way}".strip()
    if step.kind == OTHER:
        return f'Check "{step.text}": it is none of the known actions, so the motion is a guess'
    if step.is_far:
        return f'Check "{step.text}": it is none of the known actions. The nearest is {known}'
    if score < PASSABLE:
        return f'Check "{step.text}": this take hardly shows it. Try another seed'
    like = (
        ""
        if plan == target.body.plan or step.event
        else f", as a {'human' if plan == HUMAN else plan} does it"
    )
    return f'Took "{step.text}" for {known}{like}'
