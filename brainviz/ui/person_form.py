"""The form for a new person's scans and dates."""

import re
from contextlib import suppress
from datetime import date
from typing import Any, NamedTuple
from uuid import uuid4

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from brainviz.cohort import Cohort
from brainviz.cohort.diagnoses import SEVERITY
from brainviz.cohort.scans import ScanOptions
from brainviz.errors import InputError
from brainviz.person.sources import MOST_UPLOADS, Upload, person_from_uploads
from brainviz.runs.run import Run
from brainviz.ui.text import aside, problem
from brainviz.ui.uploads import empty_uploader, uploader

_GIVEN, _FORM, _SEEN = "new-person", "new-person-form", "new-person-seen"
_FILES, _FIELD = "person-files", "person-field"
_SEXES = {"F": "Female", "M": "Male"}
_EARLIEST = date(1980, 1, 1)


class NewPerson(NamedTuple):
    cohort: Cohort
    began: date | None
    #: Differs for each press of the button.
    token: str


def upload_form(run: Run) -> NewPerson | None:
    """The person last assessed. Any edit withdraws them, so that a result never stands under other inputs."""
    given: NewPerson | None = st.session_state.get(_GIVEN)
    with st.expander("Scans and dates", expanded=given is None, icon=":material/upload_file:"):
        files = uploader(
            f"One person's resting-state scans, a file a visit, each with {len(run.atlas)} regions",
            _FILES,
            on_change=_withdraw,
            help="Regional time series or correlation matrices, in the order of the run's atlas.",
        )
        _clear_for_another({file.file_id for file in files})
        uploads = [_visit(file, labelled=not place) for place, file in enumerate(files[:MOST_UPLOADS])]
        if len(files) > MOST_UPLOADS:
            problem(f"{len(files)} files are too many for one person. Give at most {MOST_UPLOADS} scans.")
        elif files:
            try:
                _assess_button(run, uploads)
            except InputError as error:
                problem(str(error))
        aside(
            " ".join(["Uploads stay in memory, and only for this browser tab.", *(given.cohort.notes if given else ())])
        )
        if given or files:
            st.button("Forget this person", icon=":material/delete:", type="tertiary", on_click=_forget)
    return given


def _assess_button(run: Run, uploads: list[Upload]) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.text_input("Name on the report", max_chars=60, **_field("name"))
        age = st.number_input("Age at the first scan", 0.0, 120.0, None, 1.0, "%g", **_field("age"))
        sex = st.selectbox("Sex", _SEXES, None, _SEXES.__getitem__, placeholder="", **_field("sex"))
        tr = st.number_input("TR in seconds", 0.1, 10.0, None, 0.1, "%g", **_field("tr"))
        seventeen = run.atlas.name == "Schaefer-100" and st.checkbox(
            "17-network order",
            help="For files without region names that follow Schaefer's 17-network release.",
            **_field("order"),
        )
        pressed = st.button("Assess", type="primary", width=120)
    aside(
        "Only dates are required, and a lone scan needs none. Age and sex choose the peers; the TR gives the minutes."
    )
    if pressed:
        options = ScanOptions.model_validate({"tr": tr, "region_order": "schaefer-17" if seventeen else None})
        subject = name.strip() or "New person"
        cohort = person_from_uploads(uploads, run.atlas, subject, age=age, sex=sex or "", options=options)
        began = min((upload.day for upload in uploads if upload.day), default=None)
        st.session_state[_GIVEN] = NewPerson(cohort, began, uuid4().hex)
        st.rerun()


def _clear_for_another(files: set[str]) -> None:
    """Once none of a person's files is left, their name and age must not pass to the next."""
    before, st.session_state[_SEEN] = st.session_state.get(_SEEN), files
    if before and before.isdisjoint(files):
        for key in [key for key in st.session_state if str(key).startswith(_FIELD)]:
            del st.session_state[key]
        st.session_state[_FORM] = st.session_state.get(_FORM, 0) + 1


def _field(name: str) -> dict[str, Any]:
    key = f"{_FIELD}-{name}-{st.session_state.get(_FORM, 0)}"
    return {"key": key, "on_change": _withdraw, "persist_state": "session"}


def _visit(file: UploadedFile, labelled: bool) -> Upload:
    def options(field: str) -> dict:
        return _field(f"{field}-{file.file_id}") | {"label_visibility": "visible" if labelled else "collapsed"}

    name, *cells = st.columns((3, 2, 2, 2, 2), vertical_alignment="bottom")
    name.container(height=38, border=False, vertical_alignment="center").text(file.name)
    day = cells[0].date_input(
        "Date", _date_in(file.name), _EARLIEST, date.today(), format="YYYY-MM-DD", **options("day")
    )
    diagnosis = cells[1].selectbox("Diagnosis then", list(SEVERITY), None, placeholder="", **options("diagnosis"))
    mmse = cells[2].number_input("MMSE", 0, 30, None, **options("mmse"))
    motion = cells[3].number_input("Mean motion in mm", 0.0, 10.0, None, 0.01, **options("motion"))
    return Upload(file.name, file.getvalue(), day, diagnosis or "", mmse, motion)


def _date_in(name: str) -> date | None:
    """A date such as 2024-03-31 in a file's name."""
    found = re.search(r"(?<!\d)\d{4}-\d\d-\d\d(?!\d)", name)
    with suppress(ValueError):
        if found and _EARLIEST <= (day := date.fromisoformat(found[0])) <= date.today():
            return day
    return None


def _withdraw() -> None:
    st.session_state.pop(_GIVEN, None)


def _forget() -> None:
    _withdraw()
    empty_uploader(_FILES)
    st.session_state.pop("placed", None)
