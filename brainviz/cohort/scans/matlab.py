"""Scans in .mat files: home-made, or from DPABI, CONN, DSI Studio and QSIRecon."""

import io
import math
import re
import struct
import zlib
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from brainviz.cohort._findings import quoted
from brainviz.cohort._limits import MIN_REGIONS
from brainviz.cohort.scans.binary import damaged, unpacked_size
from brainviz.cohort.scans.grid import Grid, check_shape, check_table, check_unpacked
from brainviz.cohort.scans.options import ScanOptions
from brainviz.errors import InputError

_HDF5 = b"\x89HDF\r\n\x1a\n"
#: The tags in a classic file.
_NUMBERS, _ARRAY, _COMPRESSED = (1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18), 14, 15
#: The variable that its producer means, whatever else is in the file.
_USUAL = ("ROISignals", "connectivity", "number of tracts r2r")
_MOST_ITEMS = 20_000


def read_mat(data: bytes, options: ScanOptions) -> Grid:
    with damaged("is not a MATLAB file. Save it again with save('scan.mat', 'series')."):
        variables = dict(_flatten(_load_hdf5(data) if _HDF5 in (data[:8], data[512:520]) else _load_classic(data)))
        if options.variable in (None, "data") and isinstance(variables.get("data"), list) and "names" in variables:
            return _conn_series(variables, options.conn_session)
        if options.variable in (None, "Z") and {"Z", "names", "names2"} <= variables.keys():
            return _conn_matrix(variables)
        name = _choose(variables, options.variable)
        values = variables[name]
        check_table(values.shape, values.dtype)
        grid = Grid(np.squeeze(values if isinstance(values, np.ndarray) else values.toarray()))
        grid.notes.append(f"had the scan in the variable {quoted(name)}")
        if name == "ROISignals":
            grid.down = "frames"
        elif name == "connectivity" or name.endswith(" r2r"):
            grid.columns = _names(variables.get("name"), len(grid.values))
        elif name.endswith("_connectivity"):
            atlases = [key.removesuffix("region_labels") for key in variables if key.endswith("_region_labels")]
            atlas = max((prefix for prefix in atlases if name.startswith(prefix)), key=len, default="")
            grid.columns = _names(variables.get(f"{atlas}region_labels"), len(grid.values))
        return grid


def _choose(variables: Mapping[str, Any], wanted: str | None) -> str:
    tables = {
        name: value.shape
        for name, value in variables.items()
        if hasattr(value, "dtype") and value.dtype.kind in "biufc" and sum(n >= MIN_REGIONS for n in value.shape) >= 2
    }
    if not tables:
        raise InputError("holds no table of numbers. Save one scan's 2-D array in it.")
    if wanted is None:
        wanted = next(iter(tables)) if len(tables) == 1 else next(filter(tables.__contains__, _USUAL), None)
    if wanted is None or wanted not in tables:
        listed = ", ".join(f"{name[:80]} ({' × '.join(map(str, tables[name]))})" for name in list(tables)[:12])
        cause = "holds several tables" if wanted is None else f"has no table called {quoted(wanted)}, only"
        raise InputError(f"{cause}: {listed}. Choose one with --variable.")
    return wanted


def _conn_series(variables: Mapping[str, Any], session: int | None) -> Grid:
    """One cell a region, of which the first column is the mean. Covariates follow under names of their own."""
    cells = [np.asarray(cell, float) for cell in variables["data"]]
    check_shape((len(cells[0]), len(cells)))
    values = np.column_stack([cell.reshape(len(cell), -1)[:, 0] for cell in cells])
    grid = Grid(values, _names(variables["names"], len(cells)), down="frames")
    sessions = np.ravel(variables.get("data_sessions", np.ones(len(values))))
    numbers = np.unique(sessions).astype(int).tolist()
    if (session is None and len(numbers) > 1) or (session and session not in numbers):
        raise InputError(
            f"joins CONN's sessions {', '.join(map(str, numbers[:12]))}, which may be different visits. Choose one "
            "with --conn-session, or give 0 if all are runs of one visit."
        )
    if session:
        grid.values = values[sessions == session]
        grid.notes.append(f"had only CONN's session {session} read")
    return grid


def _conn_matrix(variables: Mapping[str, Any]) -> Grid:
    """Sources by targets, of which only the sources are kept."""
    values = variables["Z"]
    check_table(values.shape, values.dtype)
    sources, targets = (
        _names(variables[key], n) or [] for key, n in zip(("names", "names2"), values.shape, strict=True)
    )
    return Grid(values[:, [targets.index(name) for name in sources]], sources, sources, holds="z")


def _names(value: Any, count: int) -> list[str] | None:
    """Names from a cell array, rows of characters, or DSI Studio's lines of bytes, if there are ``count`` of them."""
    if value is None:
        return None
    array = np.asarray(value)
    text = array.astype(np.uint8).tobytes().decode("latin-1") if array.dtype.kind in "iuf" else "\n".join(array.flat)
    names = [name.strip() for name in re.split(r"[\n\0]", text) if name.strip()]
    return names if len(names) == count else None


def _flatten(variables: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each variable, with a struct's fields as ``struct.field`` and a cell array as a list."""
    for name, value in variables.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{name}.")
        elif not name.startswith("__"):
            yield prefix + name, list(value.flat) if isinstance(value, np.ndarray) and value.dtype == object else value


def _load_classic(data: bytes) -> dict[str, Any]:
    from scipy.io import loadmat, whosmat

    if order := {b"IM": "<", b"MI": ">"}.get(data[126:128]):
        size = 0
        for kind, content in _elements(memoryview(data)[128:], order):
            if kind == _COMPRESSED:
                check_unpacked(size := size + unpacked_size(content))
                _elements(memoryview(zlib.decompressobj().decompress(content)), order)
    check_unpacked(sum(math.prod(shape) for _, shape, _ in whosmat(io.BytesIO(data))))
    return loadmat(io.BytesIO(data), simplify_cells=True)


def _elements(data: memoryview, order: str) -> list[tuple[int, memoryview]]:
    """The tagged parts of a classic file. SciPy trusts the tags, and a damaged one can crash the whole process."""
    parts, start = [], 0
    while start < len(data):
        kind, length = struct.unpack_from(f"{order}II", data, start)
        kind, length, head = (kind & 0xFFFF, kind >> 16, 4) if kind >> 16 else (kind, length, 8)
        content = data[start + head :][:length]
        if kind not in (*_NUMBERS, _ARRAY, _COMPRESSED) or len(content) < length:
            raise ValueError
        if kind == _ARRAY and (inner := _elements(content, order)):
            (flags,) = struct.unpack_from(f"{order}I", inner[0][1])
            if flags & 0xFF <= 4 and math.prod(np.frombuffer(inner[1][1], f"{order}u4").tolist()) > length:
                raise ValueError  # more cells, structs or letters than it has bytes
            # Text, sparse and numeric arrays are flags, shape, name and values, with one more part if complex.
            count = 4 + 2 * (flags & 0xFF == 5) + bool(flags & 0x800)
            if 4 <= flags & 0xFF <= 15 and [part in _NUMBERS for part, _ in inner] != [True] * count:
                raise ValueError
        parts.append((kind, content))
        start += head + length + (0 if kind == _COMPRESSED else -(head + length) % 8)
    return parts


def _load_hdf5(data: bytes) -> dict[str, Any]:
    """Version 7.3, which stores arrays transposed, text as 16-bit codes and cells as references."""
    import h5py

    size = items = 0

    def load(node: Any) -> Any:
        nonlocal size, items
        items += 1
        if items > _MOST_ITEMS:
            raise InputError(f"holds more than {_MOST_ITEMS} arrays. Save the scan in a file of its own.")
        if isinstance(node, h5py.Group):
            keys = [key for key in node if not key.startswith("#")]
            if not all(isinstance(node.get(key, getlink=True), h5py.HardLink) for key in keys):
                raise InputError("links to data elsewhere, which is not followed. Save the scan itself in it.")
            fields = {key: load(node[key]) for key in keys}
            return _sparse(fields, int(node.attrs["MATLAB_sparse"])) if "MATLAB_sparse" in node.attrs else fields
        if node.external or node.is_virtual:
            raise InputError("links to data elsewhere, which is not followed. Save the scan itself in it.")
        size += math.prod(map(max, node.shape, node.chunks or node.shape)) * node.dtype.itemsize
        check_unpacked(size)
        values = node[()].T
        if h5py.check_ref_dtype(node.dtype):
            return [load(node.file[reference]) for reference in values.flat]
        if node.attrs.get("MATLAB_class") in (b"char", "char"):
            return "\n".join("".join(map(chr, row)) for row in np.atleast_2d(values))
        return values

    with h5py.File(io.BytesIO(data), "r") as file:
        variables: dict[str, Any] = load(file)
    return variables


def _sparse(fields: Mapping[str, np.ndarray], rows: int) -> Any:
    from scipy.sparse import csc_array

    starts = fields["jc"].astype(int)
    matrix = csc_array((fields["data"], fields["ir"].astype(int), starts), shape=(rows, len(starts) - 1))
    matrix.check_format()
    return matrix
