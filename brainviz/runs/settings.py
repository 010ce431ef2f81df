"""What a user chooses for a run."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

RunKind = Literal["progression", "manifold"]
Preset = Literal["default", "paper"]
Device = Literal["auto", "cpu", "cuda"]

MAX_TIMESTEPS = 6


class Settings(BaseModel):
    """Every choice that changes a run's result. The device and the number of jobs do not, so they are not here."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    preset: Preset = "default"
    folds: Annotated[int, Field(ge=2)] | Literal["loo"] = 5
    epochs: Annotated[int, Field(ge=1)] = 100
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    timesteps: tuple[Annotated[int, Field(ge=1, le=MAX_TIMESTEPS)], ...] | None = None
    contrast: tuple[str, str] | None = None
    stages: Annotated[tuple[str, ...], Field(min_length=2)] | None = None
