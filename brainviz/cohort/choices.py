"""Settings from what a user typed or picked."""

from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from brainviz.errors import InputError

_Model = TypeVar("_Model", bound=BaseModel)
_OPTIONS = {"columns": "column", "values": "value", "sheets": "sheet"}


def chosen(model: type[_Model], given: Mapping[str, Any]) -> _Model:
    """The model from those of its fields that are given and not None. A wrong value is named by its option."""
    try:
        return model(**{name: given[name] for name in model.model_fields if given.get(name) is not None})
    except ValidationError as error:
        causes = [(".".join(map(str, item["loc"])), item["msg"]) for item in error.errors()]
        raise InputError(
            "\n".join(
                f"--{_OPTIONS.get(name, name).replace('_', '-')}: {cause.removeprefix('Value error, ')}."
                for name, cause in causes
            )
        ) from None
