"""The layouts that studies publish, and the names that other tables give their columns."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from itertools import permutations

import pandas as pd

#: Each field's usual columns, by `column_key` and best first. A name that could mean something else is not here.
SPELLINGS: dict[str, tuple[str, ...]] = {
    name: tuple(keys.split())
    for name, keys in {
        "participant_id": "participant_id ptid rid oasisid subject_id subjectid subject participant participantid "
        "sub_id subj_id subjid subj patient_id patientid patient record_id id",
        "session": "session_id session viscode2 viscode visit_code visit_id visit ses timepoint oasis_session_label "
        "oasis_session_id adrc_adrcclinicaldata_id",
        "date": "date examdate visdate visit_date exam_date examination_date date_of_visit assessment_date scan_date "
        "scandate acq_time acq_date",
        "days": "days days_to_visit days_from_entry days_from_baseline days_since_baseline day",
        "months": "months month_bl months_from_baseline months_since_baseline visit_month month",
        "years": "years_bl years_from_baseline years_since_baseline years_from_entry",
        "diagnosis": "diagnosis dx current_diagnosis clinical_diagnosis dx_group diagnostic_group research_group group",
        "cdr": "cdr cdrtot cdr_global global_cdr cdglobal cdrglob",
        "mmse": "mmse mmscore mmse_total mmse_score",
        "age": "age age_at_visit age_at_scan age_years",
        "baseline_age": "baseline_age age_bl ageatentry age_at_entry age_at_baseline age_at_first_scan_years",
        "sex": "sex gender ptgender m_f",
        "site": "site site_id centre center",
        "centiloid": "centiloid centiloids centiloid_fsuvr_tot_cortmean",
        "csf_abeta": "csf_abeta csf_abeta42 abeta42 abeta adni_abeta",
        "mean_fd": "mean_fd fd_mean",
        "tr": "tr repetition_time",
        "file": "file scan_file filename file_name file_path",
    }.items()
}
OTHER_DEMENTIA = "Other dementia"

_ONE_IS_MALE = {"1": "M", "2": "F"}
_ADNI_STATES = {"1": "CN", "2": "MCI", "3": "Dementia"}
_ADNI_CHANGES = {str(code): _ADNI_STATES[state] for code, state in enumerate("123233121", start=1)}
#: Old exports call CN NL, and give a change as "MCI to Dementia".
_ADNI_OLD = {"NL": "CN"} | {
    f"{before} to {now}": now.replace("NL", "CN") for before, now in permutations(("NL", "CN", "MCI", "Dementia"), 2)
}
#: Never for centiloids, which can be negative.
_ADNI_CODES = {
    name: {"-4": "", "-1": ""} | {"sex": _ONE_IS_MALE, "diagnosis": _ADNI_OLD}.get(name, {})
    for name in ("session", "date", "diagnosis", "cdr", "mmse", "age", "baseline_age", "sex", "site", "csf_abeta")
}


@dataclass(frozen=True)
class Layout:
    """A kind of table.

    Attributes
    ----------
    signs
        Groups of columns. The table has at least one of each group.
    columns
        Where the usual spellings would mislead: a field to the columns that hold it here.
    codes
        For a field, what its cells stand for.
    diagnose
        The diagnoses, from all of the table's cells.
    file
        A pattern that the file's name has.
    """

    name: str
    signs: tuple[str, ...] = ()
    columns: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    codes: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    diagnose: Callable[[pd.DataFrame], pd.Series] | None = None
    note: str = ""
    file: str = ""

    def guess(self, cells: pd.DataFrame) -> dict[str, str]:
        """Each field's column: the first of its spellings that the table has."""
        spellings = {**SPELLINGS, **self.columns}
        found = {name: [key for key in keys if key in cells] for name, keys in spellings.items()}
        if found["months"] == ["month"] and not whole(cells["month"]).eq("0").any():  # perhaps the calendar's
            del found["months"]
        timed = any(found.get(name) for name in ("session", "date", "days", "months", "years"))
        if timed and found["cdr"] and found["diagnosis"] == ["group"]:  # set at entry, so it would hide every change
            del found["diagnosis"]
        return {name: keys[0] for name, keys in found.items() if keys}


def whole(cells: pd.Series) -> pd.Series:
    """Codes without the ``.0`` that a column with blanks gains on its way through pandas or R."""
    return cells.str.replace(r"(?<=\d)[.,]0+$", "", regex=True)


def _dxsum(cells: pd.DataFrame) -> pd.Series:
    """Each phase of ADNI filled a column of its own."""
    codes = cells.reindex(columns=["diagnosis", "dxcurren", "dxchange", "dxddue"], fill_value="").apply(whole)
    states = codes.diagnosis.map(_ADNI_STATES).astype(object)
    for other in (codes.dxcurren.map(_ADNI_STATES), codes.dxchange.map(_ADNI_CHANGES), codes.diagnosis):
        states = states.where(states.notna(), other)
    other_cause = (codes.dxddue == "2") | codes.dxddue.str.contains("other", case=False)
    return states.mask((states == "Dementia") & other_cause, OTHER_DEMENTIA).astype("str")


#: The first that fits is used. Where two tables speak of one visit, the earlier layout is believed.
LAYOUTS = (
    Layout("brainviz visits", ("participant_id", "file"), {"session": ("session_id", "session")}),
    Layout(
        "ADNI DXSUM",
        ("rid ptid", "viscode viscode2", "diagnosis dxchange dxcurren"),
        {"diagnosis": ("diagnosis", "dxchange", "dxcurren")},
        _ADNI_CODES,
        _dxsum,
        f"ADNI's codes were read as CN, MCI and Dementia, or {OTHER_DEMENTIA} where DXDDUE gives another cause.",
    ),
    Layout(
        "ADNIMERGE",
        ("rid ptid", "dx_bl", "dx"),
        {"age": (), "baseline_age": ("age",), "diagnosis": ("dx",)},
        _ADNI_CODES,
        note="AGE is the age at baseline, so the time since was added. Diagnoses come from DX, never from DX_bl.",
    ),
    Layout("ADNI table", ("rid ptid", "viscode viscode2"), codes=_ADNI_CODES),
    Layout("OASIS-3 CDR", ("oasisid", "cdrtot"), codes={"sex": _ONE_IS_MALE}),
    Layout("OASIS-3 demographics", ("oasisid", "ageatentry"), codes={"sex": _ONE_IS_MALE}),
    Layout("OASIS-3 centiloid", ("oasis_session_id", "centiloid_fsuvr_tot_cortmean")),
    Layout("Clinica", ("participant_id", "diagnosis_sc age_bl cdr_global adni_abeta")),
    Layout("BIDS sessions", file=r"_sessions\.tsv$"),
    Layout("BIDS participants", file=r"(^|/)participants\.tsv$"),
    Layout("Other table"),
)


def recognise(file: str, columns: Collection[str]) -> Layout:
    named = (layout for layout in LAYOUTS if re.search(layout.file, file))
    return next(layout for layout in named if all(set(sign.split()) & set(columns) for sign in layout.signs))
