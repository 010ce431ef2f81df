"""The choices that turn a cohort's diagnoses into outcomes. They travel with the cohort into every run."""

from pydantic import BaseModel, ConfigDict


class OutcomeRules(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")
