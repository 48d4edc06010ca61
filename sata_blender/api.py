"""SATA from Python. The command and Blender's worker are callers of this module.

    from sata_blender import api

    api.retarget("walk.bvh", "dog.bvh").save("out.bvh")

BVH files need no Blender. PyTorch is imported only once there is work for it. Bad input raises
`SataError`, with a sentence on what to mend.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from .backend.files.character import Character
from .backend.files.export import Exported
from .backend.files.selection import FileSelection
from .errors import ChoiceNeededError, SataError
from .motion.anatomy import description
from .motion.anatomy.description import Description
from .motion.body.poses import NETWORK_FPS
from .motion.body.rig import Rig
from .motion.core.clip import check_limits
from .motion.core.direction import CorrectionKey, Pin
from .motion.core.export import Export
from .motion.core.frame_rates import usual_rate
from .motion.core.options import DEFAULTS, Correction, Job, ModelName, Options
from .motion.core.prompts import Prompt
from .motion.core.take import Take
from .motion.retarget.result import Result
from .paths import WEIGHTS
from .saving import output_file

if TYPE_CHECKING:
    from .backend.styles.fine_tuning import Fit, Watcher
    from .backend.text.embeddings import Embedder

__all__ = [
    "Character",
    "Correction",
    "CorrectionKey",
    "Description",
    "Export",
    "Exported",
    "Options",
    "Pin",
    "Result",
    "SataError",
    "Take",
    "blend",
    "describe",
    "export",
    "finetune",
    "generate",
    "generate_take",
    "load",
    "load_character",
    "load_take",
    "retarget",
    "save",
]

AnyPath = str | Path
Source = Take | AnyPath
Target = Character | Rig | AnyPath
Reference = str | int | Path | None
Progress = Callable[[float, str], object]  # the share done, and any news, such as a wait
_MOST_MINUTES = 10_080


def _unwatched(_done: float, _news: str) -> None:
    pass


def load(
    path: AnyPath,
    *,
    armature: str | None = None,
    action: str | None = None,
    annotations: AnyPath | None = None,
    reference: Reference = None,
) -> list[Take]:
    """The clips of a BVH, FBX, glTF, VRM or .blend file. `annotations` is a preset's file.

    `reference` is a pose in which the body stands: a frame, an action, an armature or a file.
    """
    return FileSelection(Path(path), armature, action, _path(annotations), reference).takes()


def load_take(
    path: AnyPath,
    *,
    armature: str | None = None,
    action: str | None = None,
    annotations: AnyPath | None = None,
    reference: Reference = None,
) -> Take:
    """The file's one clip, or the one that `action` names."""
    takes = load(
        path, armature=armature, action=action, annotations=annotations, reference=reference
    )
    if len(takes) > 1:
        titles = ", ".join(take.title for take in takes)
        raise ChoiceNeededError(f"{Path(path).name} holds the clips {titles}", "action")
    return takes[0]


def load_character(
    path: AnyPath,
    *,
    armature: str | None = None,
    annotations: AnyPath | None = None,
    reference: Reference = None,
) -> Character:
    """A file's rig as a target. Load it once to use it for many clips."""
    return Character.load(FileSelection(Path(path), armature, None, _path(annotations), reference))


def describe(target: Target) -> list[Description]:
    """What each bone is taken to be."""
    rig = _rig(_loaded(target))
    rows = zip(description.describe(rig.anatomy), rig.skeleton.children, strict=True)
    return [row for row, below in rows if below]


def retarget(
    source: Source, target: Target, options: Options = DEFAULTS, progress: Progress = _unwatched
) -> Result:
    """The source's motion on the target."""
    take, target = _take(source), _loaded(target)
    rig = _rig(target)
    check_limits(f"The result for {rig.skeleton.name}", len(rig.skeleton), len(take.clip))
    if isinstance(target, Character):
        options = target.with_profile(options)
        if take.blend:  # it has no frames of its own to keep
            take = take.at_rate(target.fps or usual_rate(take.timeline_fps))
    from .backend.network.devices import falling_back, gpu_notes
    from .backend.retargeter import Retargeter

    result = falling_back(lambda: Retargeter.of(options, progress).run(take, rig))
    result = result.noting(gpu_notes())
    return target.adopt(result) if isinstance(target, Character) else result


def blend(
    a: Source,
    b: Source,
    target: Target,
    mix: float | Sequence[float] = 0.5,
    options: Options = DEFAULTS,
    progress: Progress = _unwatched,
    *,
    parts: Sequence[str] | Mapping[str, float] = (),
) -> Result:
    """Two motions mixed in the latent space: 0 is `a`, and 1 is `b`. For a transition, give a mix
    for each frame. The result has the frame rate of `a`.

    `parts` are the chains that the mix applies to, each with any share of it. The rest follows `a`.
    """
    _check_applies(options, "blend")
    mixes = np.atleast_1d(np.asarray(mix, float))
    if not (len(mixes) and ((mixes >= 0) & (mixes <= 1)).all()):
        raise SataError(f"The mix is {mix}, and must be from 0 to 1.")
    shares = dict(parts) if isinstance(parts, Mapping) else dict.fromkeys(parts, 1.0)
    return retarget(_take(a).blended_with(_take(b), mixes, shares), target, options, progress)


def generate(
    prompt: str,
    target: Target,
    seconds: float = 0.0,
    seed: int = 0,
    options: Options = DEFAULTS,
    progress: Progress = _unwatched,
) -> Result:
    """Motion from English text. With 0 `seconds`, each step of it has its usual length."""
    _check_applies(options, "generate")
    wanted, target = Prompt(prompt, seconds, seed), _loaded(target)
    take = generate_take(wanted, _rig(target), options, lambda done, news: progress(done / 2, news))
    return retarget(take, target, options, lambda done, news: progress((1 + done) / 2, news))


def generate_take(
    prompt: Prompt,
    target: Rig,
    options: Options = DEFAULTS,
    progress: Progress = _unwatched,
    fps: float = NETWORK_FPS,
    embedder: "Embedder | None" = None,
) -> Take:
    """The first half of `generate`: a clip that is still to be retargeted onto the target."""
    from .backend.generation.text_to_motion import cached_text_to_motion
    from .backend.network.devices import falling_back
    from .backend.text.embeddings import console_embedder

    folder, embed = options.weights or WEIGHTS, embedder or console_embedder()
    return falling_back(
        lambda: cached_text_to_motion(folder).take(
            prompt, target, embed, fps, lambda done: progress(done, ""), raw=options.raw
        )
    )


def finetune(
    clips: Sequence[Source],
    out: AnyPath,
    minutes: float = 2.0,
    *,
    model: ModelName | None = None,
    weights: AnyPath | None = None,
    watch: "Watcher" = lambda _: False,
) -> "Fit":
    """Learn a style from one rig's clips, and write it to `out`, for `Options.style`.

    `watch` is called after each step. If it returns True, the best state so far is kept.
    """
    if not 0 < minutes <= _MOST_MINUTES:
        raise SataError(
            f"The minutes are {minutes:g}, and must be above 0 and at most {_MOST_MINUTES}, a week."
        )
    takes = [take for clip in clips for take in ([clip] if isinstance(clip, Take) else load(clip))]
    path = output_file(out, [".safetensors"], [each for take in takes for each in take.inputs])
    if not takes:
        raise SataError("Name at least one clip.")
    from .backend.network.devices import falling_back, gpu_notes
    from .backend.network.inference import cached_network
    from .backend.styles import learn

    folder, own = _path(weights) or WEIGHTS, [take.clip for take in takes]
    fit = falling_back(lambda: learn(own, cached_network(folder, model), 60 * minutes, path, watch))
    return replace(fit, notes=tuple(gpu_notes()))


def save(results: Sequence[Result], path: AnyPath, settings: Export | None = None) -> list[Result]:
    """Write several results on one `Character` into one FBX, glTF or .blend file."""
    return _character_of(results).save(results, path, settings)


def export(
    results: Sequence[Result],
    folder: AnyPath,
    settings: Export | None = None,
    progress: Progress = _unwatched,
    *,
    overwrite: bool = False,
) -> Exported:
    """Write results on one `Character` into a folder, ready for a game engine."""
    character = _character_of(results)
    return character.export(results, Path(folder), settings, progress, overwrite=overwrite)


def _character_of(results: Sequence[Result]) -> Character:
    characters = {result.character for result in results}
    if len(characters) != 1 or not isinstance(character := characters.pop(), Character):
        raise SataError("Results that share a file need one target, from `load_character`.")
    return character


def _path(path: AnyPath | None) -> Path | None:
    return Path(path) if path else None


def _take(source: Source) -> Take:
    return source if isinstance(source, Take) else load_take(source)


def _loaded(target: Target) -> Character | Rig:
    return target if isinstance(target, Character | Rig) else load_character(target)


def _rig(target: Character | Rig) -> Rig:
    return target.rig if isinstance(target, Character) else target


def _check_applies(options: Options, job: Job) -> None:
    usual = vars(options.only_for(job))
    if others := [name for name, value in vars(options).items() if value != usual[name]]:
        raise SataError(f"The option {others[0]} does not apply to {job}.")
