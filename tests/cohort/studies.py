"""One small study, with made-up rows in the layouts that ADNI, OASIS-3 and others publish."""

import io
import zipfile
from datetime import date, timedelta

import numpy as np
import pandas as pd

#: Each person's sex, age at entry, and visits as (month, diagnosis, MMSE, whether scanned).
PEOPLE = {
    11: ("F", 70.0, [(0, "CN", 30, True), (12, "CN", 29, True), (24, "MCI", 26, False)]),
    12: ("M", 65.5, [(0, "CN", 29, True), (12, "CN", 29, False), (36, "CN", 28, True)]),
    13: ("F", 80.0, [(0, "MCI", 26, True), (12, "Dementia", 21, True)]),
}
ROWS = pd.DataFrame(
    [(number, sex, age, *visit) for number, (sex, age, visits) in PEOPLE.items() for visit in visits],
    columns=["number", "sex", "entry_age", "month", "diagnosis", "mmse", "scanned"],
).assign(
    days=lambda rows: (rows.month * 365.25 / 12).round().astype(int),
    date=lambda rows: [date(2011, 3, n) + timedelta(int(days)) for n, days in zip(rows.number, rows.days, strict=True)],
    age=lambda rows: rows.entry_age + rows.month / 12,
    code=lambda rows: rows.month.map(lambda month: f"m{month:02}" if month else "bl"),
)
SCANNED = ROWS[ROWS.scanned]


def series(seed):
    return np.random.default_rng(seed).normal(size=(24, 100)).round(3).astype(np.float32)


def write_scans(folder, name):
    """A .npy file for each scanned row, called ``name(row)``."""
    folder.mkdir(parents=True, exist_ok=True)
    for row in SCANNED.itertuples():
        np.save(folder / f"{name(row)}.npy", series(row.Index))
    return folder


def by_month(row):
    return f"sub-0{row.number}_ses-M{row.month:03}"


def own_table():
    """As someone keeps it in a spreadsheet."""
    columns = {"Subject ID": "0" + ROWS.number.astype(str), "Visit": ROWS.code, "Visit date": ROWS.date}
    return pd.DataFrame(columns | {"Dx": ROWS.diagnosis, "MMSE": ROWS.mmse, "Age": ROWS.age, "Gender": ROWS.sex})


def adnimerge():
    return pd.DataFrame(
        {
            "RID": ROWS.number,
            "PTID": "002_S_00" + ROWS.number.astype(str),
            "VISCODE": ROWS.code,
            "EXAMDATE": ROWS.date,
            "DX_bl": ROWS.groupby("number").diagnosis.transform("first").replace("MCI", "LMCI"),
            "AGE": ROWS.entry_age,
            "PTGENDER": ROWS.sex.map({"F": "Female", "M": "Male"}),
            "ABETA": [">1700", "", "", "850.5", "", "", "<200", "-4"],
            "MMSE": ROWS.mmse,
            "DX": ROWS.diagnosis,
        }
    )


def dxsum():
    """The first person's rows are from ADNI1, the second's from ADNI2 and the third's from ADNI3."""
    state = ROWS.diagnosis.map({"CN": "1", "MCI": "2", "Dementia": "3"})
    return pd.DataFrame(
        {
            "RID": ROWS.number,
            "VISCODE": [f"v{at:02}" for at in ROWS.index],
            "VISCODE2": ROWS.code,
            "EXAMDATE": ROWS.date,
            "DXCURREN": state.where(ROWS.number == 11, "-4"),
            "DXCHANGE": np.where(ROWS.number == 12, "1", ""),
            "DIAGNOSIS": state.where(ROWS.number == 13, ""),
            "DXDDUE": "",
        }
    )


def oasis():
    person = "OAS300" + ROWS.number.astype(str)
    cdr = {
        "OASISID": person,
        "OASIS_session_label": person + ROWS.days.map("_UDSb4_d{:04}".format),
        "days_to_visit": ROWS.days,
        "MMSE": ROWS.mmse,
        "CDRTOT": ROWS.diagnosis.map({"CN": 0, "MCI": 0.5, "Dementia": 1}),
        "dx1": "uncertain dementia",
    }
    people = {"OASISID": person, "AgeatEntry": ROWS.entry_age, "GENDER": ROWS.sex.map({"M": 1, "F": 2})}
    pet = {
        "subject_id": ["OAS30011", "OAS30099"],
        "oasis_session_id": ["OAS30011_AV45_d0040", "OAS30099_PIB_d0000"],
        "tracer": ["AV45", "PIB"],
        "Centiloid_fSUVR_TOT_CORTMEAN": [-4, 80.5],
    }
    return pd.DataFrame(cdr), pd.DataFrame(people).drop_duplicates(), pd.DataFrame(pet)


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content


def study_zip(folder):
    """The study's scans and its own table, as a zip of their folder."""
    own_table().to_csv(write_scans(folder, by_month) / "clinical.csv", index=False)
    return zipped({f"my study/{path.name}": path.read_bytes() for path in folder.iterdir()})
