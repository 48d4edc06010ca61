"""All that `late` offers."""

from ..motion.anatomy.description import Description, describe
from ..motion.body.rig import Rig
from ..motion.core.words import other_side
from ..scene.jobs.analysis_cache import Survey, known_survey, survey
from ..scene.jobs.blend import BlendReading, mix_curve
from ..scene.jobs.client import (
    Backend,
    install_cuda,
    running_worker,
    stop_idle_worker,
    stop_worker,
    warm_up,
    worker_log,
)
from ..scene.jobs.fine_tuning import Learning
from ..scene.jobs.generation import Generating
from ..scene.jobs.gpu import cuda_folder, cuda_pins, nvidia_card
from ..scene.jobs.job import Job, Outcome
from ..scene.jobs.joint_text import T5Source, ask_gemini, understand
from ..scene.jobs.loss_curve import loss_pixels
from ..scene.jobs.preview import Preview, prepare, recover
from ..scene.read.takes import Reading, check_readable
from ..scene.write.keyframes import check_writable, play
from ..scene.write.target import Target, TimelineContacts, Wishes

__all__ = [
    "Backend",
    "BlendReading",
    "Description",
    "Generating",
    "Job",
    "Learning",
    "Outcome",
    "Preview",
    "Reading",
    "Rig",
    "Survey",
    "T5Source",
    "Target",
    "TimelineContacts",
    "Wishes",
    "ask_gemini",
    "check_readable",
    "check_writable",
    "cuda_folder",
    "cuda_pins",
    "describe",
    "install_cuda",
    "known_survey",
    "loss_pixels",
    "mix_curve",
    "nvidia_card",
    "other_side",
    "play",
    "prepare",
    "recover",
    "running_worker",
    "stop_idle_worker",
    "stop_worker",
    "survey",
    "understand",
    "warm_up",
    "worker_log",
]
