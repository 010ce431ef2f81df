"""cohort.json: what the cohort says about itself."""

from typing import Any

from pydantic import BaseModel, StrictBool, ValidationError

from brainviz.cohort._text import decode
from brainviz.cohort.cohort import Kind
from brainviz.cohort.rules import OutcomeRules
from brainviz.cohort.scans.options import ScanOptions
from brainviz.errors import InputError


class Description(BaseModel, coerce_numbers_to_str=True):
    name: str | None = None
    kind: Kind | None = None
    simulated: StrictBool = False
    simulation: dict[str, Any] | None = None
    rules: OutcomeRules = OutcomeRules()
    scans: ScanOptions = ScanOptions()


def read_description(data: bytes) -> Description:
    try:
        return Description.model_validate_json(decode(data))
    except ValidationError as error:
        causes = "; ".join(": ".join([*map(str, item["loc"]), item["msg"]]) for item in error.errors())
        raise InputError(f'{causes}. It should look like {{"name": "My study", "simulated": false}}.') from None
