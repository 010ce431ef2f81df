"""The run in use: one of each kind for each visitor, kept from page to page."""

from hashlib import sha256
from pathlib import Path

import streamlit as st

from brainviz import paths
from brainviz.errors import RunError
from brainviz.hosting import is_public
from brainviz.runs.catalog import Entry, find_runs
from brainviz.runs.run import Run, open_run
from brainviz.runs.settings import RunKind
from brainviz.ui import links
from brainviz.ui.kinds import KINDS
from brainviz.ui.text import caution, note, problem


def known_runs() -> list[Entry]:
    return find_runs(_opened())


def pick_run(kind: RunKind) -> Path | None:
    """Draw the picker, and return the chosen folder. None if there is no run of this kind."""
    entries = [entry for entry in known_runs() if entry.kind in (kind, None)]
    labels = {str(entry.path): entry.label for entry in sorted(entries, key=lambda entry: entry.kind is None)}
    names = {str(entry.path): link_name(entry) for entry in entries}
    if linked := links.take(f"{kind} run"):
        if linked in names.values():
            st.session_state[f"run-{kind}"] = next(folder for folder in labels if names[folder] == linked)
        else:
            caution("The link's run is not among those here, so this is another one.")
    chosen = st.session_state.get(f"run-{kind}")
    widget = f"picker-{kind}"
    st.session_state[widget] = chosen if chosen in labels else next(iter(labels), None)
    with st.container(horizontal=True, wrap=False, gap="xsmall"):
        folder = st.selectbox(
            f"{KINDS[kind].name.capitalize()} run",
            labels,
            format_func=labels.__getitem__,
            key=widget,
            on_change=lambda: st.session_state.update({f"run-{kind}": st.session_state[widget]}),
            label_visibility="collapsed",
            placeholder=f"No {KINDS[kind].name} run yet",
            icon=":material/database:",
        )
        if not is_public():
            with st.popover("Open", help="Open a run from any folder"):
                _folder_form(kind)
    usual = folder is None or (folder == next(iter(labels)) and _is_bundled(Path(folder)))
    links.write(f"{kind} run", None if usual else names[folder])
    return Path(folder) if folder else None


def link_name(entry: Entry) -> str:
    """A bundled run's name. Any other goes by a digest of its files, which tells nothing and survives a move."""
    if _is_bundled(entry.path):
        return entry.path.name
    return sha256(str(entry.manifest and entry.manifest.files).encode()).hexdigest()[:12]


def use_run(folder: Path) -> Run:
    """Make a run the one in use for its kind. Raises RunError unless it is finished and whole."""
    run = cached_run(folder)
    _opened().append(run.path)
    st.session_state[f"run-{run.manifest.kind}"] = str(run.path)
    return run


def load_run(folder: Path | None, kind: RunKind) -> Run:
    if folder is None:
        raise RunError(f"{no_run_yet(kind)} {KINDS[kind].command}")
    return cached_run(folder)


def no_run_yet(kind: RunKind) -> str:
    """What to say before the command that makes a run of this kind."""
    way = "On your own machine, make one:" if is_public() else "Open a run's folder above, or make one:"
    return f"There is no {KINDS[kind].name} run yet. {way}"


def _is_bundled(folder: Path) -> bool:
    return folder.resolve().parent == paths.PRETRAINED.resolve()


def _opened() -> list[Path]:
    return st.session_state.setdefault("opened-runs", [])


def _folder_form(kind: RunKind) -> None:
    with st.form(f"open-{kind}", border=False, width=380):
        typed = st.text_input("Run folder", placeholder="A folder that brainviz wrote").strip()
        if not (st.form_submit_button("Open this run", type="primary") and typed):
            return
    try:
        found = use_run(Path(typed)).manifest.kind
    except RunError as error:
        problem(str(error))
        return
    if found == kind:
        st.rerun()
    note(f"That is a {KINDS[found].name} run. It is now in use on the pages for that kind.")


def cached_run(folder: Path) -> Run:
    """Open a run without making it the one in use."""
    try:
        folder = folder.expanduser()
        if is_public() and not _is_bundled(folder):
            raise RunError("This server offers only the bundled runs.")
        files = [*folder.glob("*"), *folder.glob("weights/*")]
        return _checked(str(folder), sorted((file.name, file.lstat().st_mtime_ns) for file in files))
    except (OSError, RuntimeError) as error:
        raise RunError(f"The run {folder} cannot be read ({error}). Check the path and its permissions.") from error


@st.cache_resource(max_entries=8, show_spinner=False)
def _checked(folder: str, stamps: list[tuple[str, int]]) -> Run:
    """``stamps`` is only a cache key: a run whose files change is checked again."""
    return open_run(folder)
