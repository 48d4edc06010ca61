"""Styles: the network, fine-tuned on a few of one rig's own clips."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ...errors import SataError
from ...motion.clip import Clip
from ..network import Network
from ..weights import fingerprint
from .fitting import Fit, Watcher, fit
from .style import Style

_KEPT_FITS = 2  # one for each size of model


def learn(clips: list[Clip], network: Network, seconds: float, out: Path, watch: Watcher) -> Fit:
    """Write a style to `out`. Raises if the held-back frames came out no better than before."""
    found = fit(clips, network, seconds, watch)
    if not found.changes:
        raise SataError(f"{found.verdict} That is no better, so no style was made.")
    Style(clips, found.done * seconds, {fingerprint(network.model): found.changes}).save(out)
    return found


def styled(
    network: Network, path: Path, sources: list[Clip], progress: Callable[[float], None]
) -> Network:
    """A network with the style. One that was made for other weights is fitted again, and kept.

    The encoder has learned one rig only, so other sources go through the base's.
    """
    style, base = Style.load(path), fingerprint(network.model)
    if base not in style.fits:
        found = fit(style.clips, network, style.seconds, lambda state: progress(state.done))
        fits = [*style.fits.items(), (base, found.changes)]
        style = replace(style, fits=dict(fits[-_KEPT_FITS:]))
        with suppress(OSError):  # on a read-only drive it is fitted anew for each worker
            style.save(path)
    if not style.fits[base]:
        raise SataError(f"The style {path.name} does not improve on these weights: leave it out.")
    is_own = all(clip.skeleton.names == style.clips[0].skeleton.names for clip in sources)
    changes = {n: c for n, c in style.fits[base].items() if is_own or n.startswith("decoder")}
    try:
        return network.changed_by(changes)
    except (KeyError, RuntimeError) as error:
        raise SataError(f"The style {path.name} is damaged.") from error
