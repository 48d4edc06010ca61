"""All that `late` offers."""

from ..motion.description import Description, describe
from ..motion.rig import Rig
from ..motion.words import other_side
from ..scene.blending import BlendReading, mix_curve
from ..scene.client import (
    Backend,
    install_cuda,
    running_worker,
    stop_idle_worker,
    stop_worker,
    warm_up,
    worker_log,
)
from ..scene.generating import Generating
from ..scene.gpu import cuda_folder, cuda_pins, nvidia_card
from ..scene.job import Job, Outcome
from ..scene.learning import Learning
from ..scene.loss_curve import loss_pixels
from ..scene.preview import Preview, prepare, recover
from ..scene.survey import Survey, known_survey, survey
from ..scene.takes import Reading, check_readable
from ..scene.target import Target, TimelineContacts, Wishes
from ..scene.words import T5Source, ask_gemini, understand
from ..scene.writing import check_writable, play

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
