"""What there is to download before one has a cohort: a table to fill in, and a simulated cohort to try."""

import io
import tempfile
import zipfile
from functools import cache
from pathlib import Path

from brainviz.cohort.simulate import Simulation, write_simulation

TEMPLATE = """\
# One row a visit. Replace these rows with your own, and leave blank whatever is unknown.
# The file is relative to the folder of the scans. A visit may have none. Without this column, scans are found by name.
participant_id,date,diagnosis,file,age,sex,site,mmse,centiloid,csf_abeta
sub-01,2021-03-14,HC,sub-01_first.tsv,71.5,F,Site A,29,12,
sub-01,2022-05-02,HC,sub-01_second.tsv,72.6,F,Site A,28,,
sub-01,2024-06-20,MCI,,74.8,F,Site A,25,48,
sub-02,2021-09-30,MCI,sub-02_first.tsv,68.0,M,Site B,26,,640
"""
EXAMPLE = "simulated-example.zip"


@cache
def example_zip(subjects: int = 120) -> bytes:
    """A simulated fMRI cohort that is large enough to train on."""
    content = io.BytesIO()
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary, Path(EXAMPLE).stem)
        write_simulation(Simulation(subjects=subjects, effect=2, seed=1, name="Simulated example"), folder)
        with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for path in sorted(folder.rglob("*")):
                archive.write(path, path.relative_to(temporary))
    return content.getvalue()
