"""A deterministic, actor-model simulation for games."""

from ._native import (
    MIX_RATE,
    Error,
    Event,
    FileError,
    Hit,
    InvalidError,
    Pose,
    Poses,
    Scene,
    SceneError,
    Snapshot,
    StepError,
    __version__,
)
from .entity import Entity
from .frame import Frame
from .simulation import Simulation

__all__ = [
    "MIX_RATE",
    "Entity",
    "Error",
    "Event",
    "FileError",
    "Frame",
    "Hit",
    "InvalidError",
    "Pose",
    "Poses",
    "Scene",
    "SceneError",
    "Simulation",
    "Snapshot",
    "StepError",
    "__version__",
]
