"""What the user can say about their scans where the files leave it open."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from brainviz.cohort.cohort import Kind

MatrixValues = Literal["r", "z", "covariance"]
Rows = Literal["frames", "regions"]


class ScanOptions(BaseModel):
    """None is needed until a message asks for it, as ``--field-name``. cohort.json takes them under ``"scans"``."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    kind: Kind | None = Field(default=None, description="Whether the scans are fMRI or structural connectomes.")
    layout: Literal["series", "matrix"] | None = Field(
        default=None, description="Whether the scans are time series or square matrices."
    )
    rows: Rows | None = Field(
        default=None, description="What the rows of a time series are, where both ways would fit."
    )
    matrix_values: MatrixValues | None = Field(
        default=None, description="What a functional matrix holds: correlations, Fisher's z or covariances."
    )
    variable: str | None = Field(default=None, description="The variable to read from .mat files that hold several.")
    conn_session: int | None = Field(
        default=None,
        ge=0,
        description="The session to read from CONN files that join several; 0 reads all as one visit.",
    )
    region_order: Literal["schaefer-7", "schaefer-17", "destrieux-150"] | None = Field(
        default=None,
        description="The order of regions without names: 7 or 17 networks, or Destrieux with medial walls.",
    )
    first_region: int | None = Field(
        default=None,
        ge=1,
        description="Where the atlas starts, counting from 1, in files that also hold other regions.",
    )
    atlas: str | None = Field(
        default=None, description="The atlas to read, as file names spell it, where there are several."
    )
    task: str | None = Field(default=None, description="The task to read, as file names spell it. By default, rest.")
    strategy: str | None = Field(
        default=None, description="The denoising strategy or feature to read, if there are several."
    )
    pattern: str | None = Field(
        default=None, description="Read only the files whose path matches this, such as *_count.csv."
    )
    tr: float | None = Field(
        default=None,
        ge=0.01,
        le=30,
        description="The repetition time in seconds, for scans whose files do not give it.",
    )
