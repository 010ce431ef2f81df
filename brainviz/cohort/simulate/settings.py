"""Everything that decides a simulated cohort."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from brainviz.atlas import Atlas, load_atlas
from brainviz.cohort.cohort import Kind


class Simulation(BaseModel):
    """The settings of a simulated cohort. Equal settings give equal cohorts.

    Attributes
    ----------
    subjects
        How many people; None is the size of the bundled cohort. The groups keep their shares.
    effect
        Scales the planted disease. At 0 nothing is planted.
    seed
        Chooses the people. The population that they come from, and what is planted in it, do not depend on it.
    design
        The study: its scanner, sites, visits and clinical measures.
    planting
        None plants where the papers report effects. A number plants on other regions, which it chooses at random.
    confound
        Makes the groups differ in site or in head motion. With ``effect=0`` the scans differ in nothing else.
    course
        ``"growing"``: the disease grows toward conversion. ``"rate"``: everyone has the same visits and the groups
        have the same mean over them, so that only the rate of change tells them apart.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    kind: Kind = "functional"
    subjects: int | None = Field(default=None, ge=4)
    effect: float = Field(default=1.0, ge=0, le=10, allow_inf_nan=False)
    seed: int = Field(default=0, ge=0)
    name: str = Field(default="Simulated cohort", min_length=1)
    design: Literal["discovery", "replication"] = "discovery"
    planting: int | None = Field(default=None, ge=0)
    confound: Literal["site", "motion"] | None = None
    course: Literal["growing", "rate"] = "growing"

    @model_validator(mode="after")
    def _check_structural(self) -> Self:
        if self.kind == "structural":
            for setting in ("design", "confound", "course"):
                if getattr(self, setting) != Simulation.model_fields[setting].default:
                    raise ValueError(f"{setting} applies only to functional cohorts. Leave it out.")
        return self

    @property
    def atlas(self) -> Atlas:
        """The parcellation of the scans."""
        return load_atlas("Schaefer-100" if self.kind == "functional" else "Destrieux-148")


#: The cohorts behind the runs in pretrained/.
BUNDLED = {
    "discovery": Simulation(kind="functional", name="Simulated discovery cohort"),
    "replication": Simulation(kind="functional", design="replication", name="Simulated replication cohort"),
    "structural": Simulation(kind="structural", name="Simulated structural cohort"),
}
