"""The choices that turn a cohort's diagnoses into outcomes. They travel with the cohort into every run."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

DAYS_PER_MONTH = 365.25 / 12

#: What a scan may borrow from a visit on another day, and the column of visits.tsv with the days to that visit.
BORROWED = {"diagnosis": "diagnosis_days", "mmse": "mmse_days"}


class OutcomeRules(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    window_days: int = Field(
        default=365,
        ge=0,
        le=3650,
        title="Matching window (days)",
        description="A scan takes its diagnosis and measures from the nearest clinical visit within this many days.",
    )
    reverters: Literal["progressive", "stable", "exclude"] = Field(
        default="progressive",
        title="Reverters",
        description="People whose diagnosis worsens and then returns count as progressive, count as stable until a "
        "worsening lasts, or are excluded.",
    )
    min_follow_up_months: float = Field(
        default=0,
        ge=0,
        le=600,
        title="Minimum follow-up (months)",
        description="To count as stable, a person needs an unchanged diagnosis at least this long after their first "
        "scan.",
    )
    cdr_proxy: Literal["mci", "dementia", "off"] = Field(
        default="mci",
        title="CDR 0.5 counts as",
        description="Only where no table gives diagnoses, the global CDR stands in for them: 0 is normal, 1 or more is "
        "dementia, and 0.5 is MCI or dementia. Off leaves the CDR unused.",
    )
