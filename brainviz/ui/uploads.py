"""Uploads that outlive a change of page, which empties Streamlit's own box. They stay in this visitor's memory."""

from collections.abc import Callable, Sequence
from typing import Literal

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from brainviz.ui.text import aside, first_few

_MOST_NAMED = 3


def uploader(
    label: str,
    key: str,
    types: Sequence[str] | None = None,
    *,
    several: Literal[True, "directory"] = True,
    help: str | None = None,
    on_change: Callable[[], None] = lambda: None,
) -> list[UploadedFile]:
    """The files in the box, or else those that it held when it was last shown."""

    def let_go() -> None:
        st.session_state.pop(f"held-{key}", None)
        on_change()

    box = f"{key}-{st.session_state.get(f'emptied-{key}', 0)}"
    if files := st.file_uploader(label, types, several, box, help, let_go):
        st.session_state[f"held-{key}"] = files
    elif files := st.session_state.get(f"held-{key}", []):
        names = first_few([file.name for file in files], _MOST_NAMED)
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            aside(f"Using {names}, until you upload others.")
            st.button("Remove", f"remove-{key}", on_click=let_go, type="tertiary", icon=":material/close:")
    return files


def empty_uploader(key: str) -> None:
    st.session_state.pop(f"held-{key}", None)
    st.session_state[f"emptied-{key}"] = st.session_state.get(f"emptied-{key}", 0) + 1
