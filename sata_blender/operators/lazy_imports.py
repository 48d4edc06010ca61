"""All that `lazy` offers."""

from ..motion.anatomy.description import Description, describe
from ..motion.body.alternatives import describe_limbs, describe_reading
from ..motion.body.rig import Rig
from ..motion.core.words import other_side
from ..motion.retarget.result import Result
from ..scene.jobs.analysis_cache import RigAnalysis, analysis_of, cached_analysis, signature
from ..scene.jobs.blend import BlendReader, mix_curve
from ..scene.jobs.client import (
    Backend,
    install_cuda,
    running_worker,
    stop_idle_worker,
    stop_worker,
    warm_up,
    worker_log,
)
from ..scene.jobs.export import FolderExport
from ..scene.jobs.files import FileSource
from ..scene.jobs.fine_tuning import FineTuning
from ..scene.jobs.generation import GeneratedSource
from ..scene.jobs.gpu import cuda_pins, installed_cuda, nvidia_card
from ..scene.jobs.job import Job, Skipped
from ..scene.jobs.joint_text import T5Source, ask_gemini, understand
from ..scene.jobs.loss_curve import loss_pixels
from ..scene.jobs.preview import Preview, Wanted, recover
from ..scene.read import reference
from ..scene.read.reference import choice_in_world, store_from_world
from ..scene.read.takes import SourceReader, check_readable
from ..scene.write.keyframes import check_writable, play
from ..scene.write.source_corrections import ClipCorrections, ScenePin, SourceCorrections
from ..scene.write.target import Target, moves_object
from ..scene.write.transaction import Transaction

__all__ = [
    "Backend",
    "BlendReader",
    "ClipCorrections",
    "Description",
    "FileSource",
    "FineTuning",
    "FolderExport",
    "GeneratedSource",
    "Job",
    "Preview",
    "Result",
    "Rig",
    "RigAnalysis",
    "ScenePin",
    "Skipped",
    "SourceCorrections",
    "SourceReader",
    "T5Source",
    "Target",
    "Transaction",
    "Wanted",
    "analysis_of",
    "ask_gemini",
    "cached_analysis",
    "check_readable",
    "check_writable",
    "choice_in_world",
    "cuda_pins",
    "describe",
    "describe_limbs",
    "describe_reading",
    "install_cuda",
    "installed_cuda",
    "loss_pixels",
    "mix_curve",
    "moves_object",
    "nvidia_card",
    "other_side",
    "play",
    "recover",
    "reference",
    "running_worker",
    "signature",
    "stop_idle_worker",
    "stop_worker",
    "store_from_world",
    "understand",
    "warm_up",
    "worker_log",
]
