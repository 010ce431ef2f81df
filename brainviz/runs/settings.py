"""What a user chooses for a run."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from brainviz.errors import InputError

RunKind = Literal["progression", "manifold", "progression_comparison", "manifold_comparison", "replication"]
Preset = Literal["default", "paper"]
Reconstruction = Literal["sde", "mean", "rnn", "brainode"]
Device = Literal["auto", "cpu", "cuda"]

MAX_TIMESTEPS = 6

_ALLOWED = {
    "preset": "default or paper",
    "folds": "a whole number from 2, or loo",
    "epochs": "a whole number from 1",
    "seed": "a whole number from 0 to 4294967295",
    "timesteps": f"numbers from 1 to {MAX_TIMESTEPS}, such as 1,2,6",
    "contrast": "two diagnoses, such as HC:AD",
    "reconstruction": "sde, mean, rnn or brainode",
    "by_group": "true or false",
    "search": "true or false",
    "grid": "timesteps, such as 1,2",
    "repeats": "a whole number from 1",
    "permutations": "a whole number from 0",
    "stages": "two or more diagnoses in order, such as SCI,MCI,ADD",
}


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
    reconstruction: Reconstruction | None = None
    by_group: bool | None = None
    #: Whether each fold chooses its own hyperparameters, among its training people.
    search: bool | None = None
    grid: tuple[int, ...] | None = None
    #: The name of the cohort that a comparison is also tested on.
    test_on: str | None = None
    repeats: Annotated[int, Field(ge=1)] | None = None
    permutations: Annotated[int, Field(ge=0)] | None = None

    @classmethod
    def checked(cls, **choices: object) -> Self:
        """Settings from a user's choices, or an `InputError` that says what is allowed."""
        try:
            return cls.model_validate(choices)
        except ValidationError as error:
            name = str(error.errors()[0]["loc"][0])
            raise InputError(f"--{name} must be {_ALLOWED[name]}, not {choices[name]!r}.") from error
