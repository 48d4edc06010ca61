"""Styles: the network, fine-tuned on a few of one rig's own clips."""

import hashlib
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from ...errors import SataError
from ...motion.acting.own_clips import OwnClips
from ...motion.acting.repertoire import Teachers
from ...motion.core.clip import Clip
from ..network.inference import Network
from ..network.tensor_files import kind_of
from ..network.weights import fingerprint
from .dataset import own_motions
from .fine_tuning import Fit, Watcher, fit
from .style import Changes, Style, as_stored

_KEPT_FITS = 2  # one for each size of model
_unsaved: dict[tuple[str, str], Changes] = {}  # refits of read-only styles, by file and weights


def learn(clips: list[Clip], network: Network, seconds: float, out: Path, watch: Watcher) -> Fit:
    """Write a style to `out`. Raises if the validation frames came out no better than before."""
    if out.exists() and kind_of(out) != "style":  # weights have the same suffix
        raise SataError(f"{out.name} is there already, and is no style: choose another name.")
    found = fit(clips, network, seconds, watch)
    if not found.changes:
        raise SataError(f"{found.summary} That is no better, so no style was made.")
    Style(clips, found.done * seconds, {fingerprint(network.model): found.changes}).save(out)
    return found


def styled(
    network: Network, path: Path, sources: list[Clip], progress: Callable[[float], object]
) -> Network:
    """A network with the style. One that was made for other weights is fitted again, and kept.

    The encoder has learned one rig only, so other sources go through the base's.
    """
    style = Style.load(path)
    fitted = style.fits.get(fingerprint(network.model))
    fitted = _refit(style, network, path, progress) if fitted is None else fitted
    is_own = all(clip.skeleton.names == style.clips[0].skeleton.names for clip in sources)
    changes = {n: c for n, c in fitted.items() if is_own or n.startswith("decoder")}
    try:
        return network.changed_by(changes)
    except (KeyError, RuntimeError) as error:
        raise SataError(f"The style {path.name} is damaged.") from error


def taught(teachers: Teachers, path: Path) -> Teachers:
    """With the gaits, blows and falls that the style's clips show."""
    motions = own_motions(Style.load(path).clips)
    return replace(teachers, own=OwnClips.of(motions, teachers.prior.classifier))


def _refit(
    style: Style, network: Network, path: Path, progress: Callable[[float], object]
) -> Changes:
    base = fingerprint(network.model)
    if (key := (hashlib.sha256(path.read_bytes()).hexdigest(), base)) in _unsaved:
        return _unsaved[key]

    def watch(state: Fit) -> None:
        progress(state.done)

    # Better weights may need no changes. The clips then still teach their gaits, blows and falls.
    changes = fit(style.clips, network, style.seconds, watch).changes
    changes = as_stored(changes)  # or the first result would differ from all later ones
    fits = [*style.fits.items(), (base, changes)]
    try:
        replace(style, fits=dict(fits[-_KEPT_FITS:])).save(path)
    except OSError:
        _unsaved[key] = changes
    return changes
