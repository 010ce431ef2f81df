"""How signals are cleaned. Every value is stated, because nilearn's defaults have changed between releases."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field


class Denoising(BaseModel):
    """A volume is censored above ``fd`` mm of displacement or ``dvars`` standardised DVARS."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    fd: float = Field(default=0.5, gt=0)
    dvars: float = Field(default=1.5, gt=0)
    global_signal: bool = False

    def for_nilearn(self) -> dict[str, Any]:
        """24 motion terms, cosines, white matter and CSF. Stretches of under 5 volumes are censored too."""
        extra = {"global_signal": "basic"} if self.global_signal else {}
        return extra | {
            "strategy": ("motion", "high_pass", "wm_csf", "scrub", *extra),
            "motion": "full",
            "wm_csf": "basic",
            "scrub": 5,
            "fd_threshold": self.fd,
            "std_dvars_threshold": self.dvars,
        }
