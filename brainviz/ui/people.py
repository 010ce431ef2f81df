"""Choosing a person. The choice lives in the session, never in the URL."""

import pandas as pd
import streamlit as st

from brainviz.runs.run import Run
from brainviz.ui.charts import show_table
from brainviz.ui.controls import one_timestep
from brainviz.ui.frame import page_file

_PERSON, _OPENED_AT = "person", "person-opened-at"


def people_list(run: Run, scored: pd.DataFrame, step: int) -> None:
    """One timestep's predictions as a sortable list, the highest score first. Each row opens that person's page."""
    classes = run.manifest.classes
    people = scored.sort_values("probability", ascending=False, ignore_index=True)
    people = people.assign(observed=[classes[label] for label in people["label"]], open="Open")
    score = st.column_config.ProgressColumn("Held-out score", format="%.2f", min_value=0, max_value=1, width=140)
    button = st.column_config.ButtonColumn("", type="tertiary", key="open-person", width=60)
    columns = {"participant_id": "Person", "probability": score, "observed": "Observed", "open": button}
    show_table(people, columns, height="stretch", key="people", row_height=32)
    if click := st.session_state.get("open-person"):
        st.session_state[_PERSON] = people.at[click.row, "participant_id"]
        st.session_state[_OPENED_AT] = {st.session_state[_PERSON]: step}
        st.switch_page(page_file("subject"))


def pick_person(predictions: pd.DataFrame) -> str:
    """Anyone who was scored. To begin with, the first of those with the most scans."""
    people = sorted(predictions["participant_id"].unique())
    chosen = st.session_state.get(_PERSON)
    if chosen not in people:
        chosen = predictions.loc[predictions["timesteps"] == predictions["timesteps"].max(), "participant_id"].min()
    st.session_state["person-picker"] = chosen
    return st.selectbox(
        "Person",
        people,
        key="person-picker",
        on_change=lambda: st.session_state.update({_PERSON: st.session_state["person-picker"]}),
        width=260,
    )


def pick_their_timestep(person: str, steps: list[int]) -> int:
    """To begin with, the timestep of the list that opened this person, or else their last."""
    opened_at = st.session_state.get(_OPENED_AT, {}).get(person)
    start = opened_at if opened_at in steps else steps[-1]
    return one_timestep(steps, f"person-{hash((person, start))}", start)
