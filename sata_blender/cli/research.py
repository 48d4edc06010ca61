"""The commands that train and measure. Each imports torch only when it runs."""

from pathlib import Path

from tyro.conf import OmitArgPrefixes

from ..backend.training.settings import Settings
from ..errors import SataError
from ..motion.core.options import ModelName
from ..paths import WEIGHTS
from ..saving import output_file


def train(settings: OmitArgPrefixes[Settings]) -> None:
    """Train the network, on CUDA where there is one."""
    if settings.stage == "prior":
        from ..backend.training.prior.stage import train_prior

        print(f"Learned {', '.join(train_prior(settings))} into {settings.out}.")
        return
    from ..backend.training.loop import train as run

    done = run(settings)
    rest = "" if done >= settings.steps else " Run the same command again to carry on."
    print(f"Trained {done} of {settings.steps} steps into {settings.out}.{rest}")


def evaluate(
    data: Path,
    splits: tuple[str, ...] = ("test-clip", "test-rig"),
    frames: int = 240,
    model: ModelName | None = None,
    weights: Path = WEIGHTS,
    sheet: Path = Path("contact-sheet.png"),
    generator: bool = False,
    anatomy: bool = False,
    acting: bool = False,
) -> None:
    """Score the network, the product and the baselines, and print the tables.

    Args:
        data: A corpus folder.
        splits: The splits to score. Tune on valid only.
        frames: Use at most this many frames of each clip.
        model: The size of the network. The default is full on CUDA, and else compact.
        weights: A folder of weights, as `sata train` writes it.
        sheet: Where to draw a contact sheet of the reconstructions.
        generator: Score text to motion instead.
        anatomy: Score the reading of rigs instead, on the held-out families and sketches.
        acting: Score attacks, deaths and idles across species, on the last split's rigs, instead.
    """
    if anatomy:
        from ..backend.evaluation.anatomy import evaluate_anatomy

        print(evaluate_anatomy(data))
        return
    output_file(sheet, (".png", ".jpg", ".jpeg", ".pdf", ".svg"), [])
    from ..backend.evaluation import evaluate as run
    from ..backend.network.inference import Network

    network = Network(weights, model)
    if acting:
        from ..backend.evaluation.acting import evaluate_acting

        print(evaluate_acting(data, splits, network, frames))
        return
    if not generator:
        print(run(data, splits, network, frames, sheet))
        return
    from ..backend.evaluation.generation import GenerationPipeline, evaluate_generator
    from ..backend.generation.text_to_motion import TextToMotion
    from ..backend.text.embeddings import console_embedder

    print(
        evaluate_generator(
            data, splits, GenerationPipeline(TextToMotion(weights), network, console_embedder())
        )
    )


def bench(
    targets: tuple[str, ...] = ("rigify",),
    /,
    source: Path | None = None,
    frames: int = 1000,
    model: ModelName | None = None,
    weights: Path = WEIGHTS,
    network_only: bool = False,
) -> None:
    """Time each step of a retarget in Blender, beside `nla.bake` and the device's own speed.

    Args:
        targets: Files with a skeleton. "rigify" and "rigify-wolf" are Rigify's rigs, as generated.
        source: A BVH file, which is played to and fro. The default is a generated walk.
        frames: How many, at 30 fps.
        model: The size of the network. The default is full on CUDA, and else compact.
        weights: A folder of weights, as `sata train` writes it.
        network_only: Time only the network, which needs no Blender.
    """
    if frames < 2:
        raise SataError("A benchmark needs at least 2 frames.")
    from ..backend.network.inference import Network
    from .bench import bench as run

    print(run(() if network_only else targets, source, frames, Network(weights, model)))
