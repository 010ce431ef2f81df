"""The address holds the run and each setting that is not at its default, so that a link restores the view.

A setting goes there only through `restored` and `share`. Never pass them a participant ID, a file's name or a path.
"""

import re
from collections.abc import Iterable
from typing import TypeVar

import streamlit as st

_Option = TypeVar("_Option")
_OPENED_WITH, _RESTORED, _PERSONAL = "link-opened-with", "link-restored", "link-personal"


def read_link(personal: bool) -> None:
    """Call before each page. The controls of a ``personal`` one, which shows a person or files, stay out of links."""
    st.session_state.setdefault(_OPENED_WITH, st.query_params.to_dict())
    st.session_state[_PERSONAL] = personal


def take(label: str) -> str | None:
    """What the link that began this visit says of a setting, once."""
    return st.session_state.get(_OPENED_WITH, {}).pop(_name(label), None)


def restored(label: str, key: str, options: Iterable[_Option], default: _Option) -> _Option:
    """The value that the control with this ``key`` starts at: the link's, if that is one of its options."""
    starts = st.session_state.setdefault(_RESTORED, {})
    if (wanted := take(label)) is not None:
        starts[key] = wanted
    return next((option for option in options if str(option) == starts.get(key)), default)


def share(label: str, value: _Option, default: _Option) -> _Option:
    """Keep a control's value in the address, and return it."""
    write(label, None if value == default or st.session_state.get(_PERSONAL) else str(value))
    return value


def write(label: str, text: str | None) -> None:
    name = _name(label)
    if text is None and name in st.query_params:
        del st.query_params[name]
    elif text is not None and st.query_params.get(name) != text:
        st.query_params[name] = text


def _name(label: str) -> str:
    return "-".join(re.findall(r"[a-z0-9]+", label.lower())) or "setting"
