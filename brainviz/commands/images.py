"""The command that turns images into time series."""

import shlex
from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from brainviz import terminal
from brainviz.errors import InputError

app = typer.Typer()


@app.command()
def extract(
    source: Annotated[Path, Argument(metavar="FMRIPREP_DIR", help="fMRIPrep's output folder.")],
    out: Annotated[Path, Option(metavar="DIR", help="A new folder for the series, or an unfinished one.")],
    atlas_image: Annotated[
        Path | None, Option(help="A labelled volume in the images' space. Without it, Schaefer-100 is downloaded once.")
    ] = None,
    space: Annotated[str | None, Option(help="The space of the images to read, if there are several.")] = None,
    task: Annotated[str | None, Option(help="The task to read. By default, rest.")] = None,
    fd: Annotated[float, Option(help="Censor volumes with more framewise displacement than this, in mm.")] = 0.5,
    dvars: Annotated[float, Option(help="Censor volumes with a higher standardised DVARS than this.")] = 1.5,
    global_signal: Annotated[bool, Option(help="Regress out the global signal too.")] = False,
    jobs: Annotated[int | None, Option(min=1, help="Runs at once. By default one a core, up to 4.")] = None,
) -> None:
    """Turn fMRIPrep's images into regional time series, ready for `brainviz import`."""
    from pydantic import ValidationError

    from brainviz.extract import Denoising, extract_series

    try:
        denoising = Denoising(fd=fd, dvars=dvars, global_signal=global_signal)
    except ValidationError as error:
        raise InputError("\n".join(f"--{item['loc'][0]}: {item['msg']}." for item in error.errors())) from None
    with terminal.progress_bars() as report:
        done = extract_series(
            source,
            out,
            atlas_image=atlas_image,
            space=space,
            task=task,
            denoising=denoising,
            jobs=jobs,
            announce=terminal.say,
            progress=partial(report, "Extracting"),
        )
    for image, problem in done.failed.items():
        terminal.say(f"Left out {image.name}: {problem}", error=True)
    if not done.written and not done.kept:
        raise InputError("No run could be extracted.")
    counts = {"written": done.written, "already there": done.kept, "left out": done.failed}
    summary = ", ".join(f"{len(runs):,} {what}" for what, runs in counts.items() if runs)
    terminal.say(f"Runs in {done.space}: {summary}.")
    terminal.say(f"Next: brainviz import {shlex.quote(str(out))} --clinical TABLE --out COHORT")
