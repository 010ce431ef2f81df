"""Scans saved by NumPy, or as CIFTI or GIFTI. Each shape is checked before its numbers are read."""

import base64
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from brainviz.cohort._limits import MAX_UNPACKED_MB
from brainviz.cohort.scans.grid import Grid, check_table, check_unpacked
from brainviz.errors import InputError


@contextmanager
def damaged(advice: str) -> Iterator[None]:
    """Parsers of binary formats fail in many ways on a damaged file, and all mean the same to its owner."""
    try:
        yield
    except InputError:
        raise
    except Exception:
        raise InputError(f"is damaged, or {advice}") from None


def unpacked_size(packed: bytes | memoryview) -> int:
    """The size of a zlib stream's content, counted without keeping it, and only as far as the limit."""
    stream, size = zlib.decompressobj(), 0
    for start in range(0, len(packed), 2**15):
        size += len(stream.decompress(packed[start : start + 2**15]))
        if size > MAX_UNPACKED_MB * 1e6:
            break
    return size


def read_npy(data: bytes) -> Grid:
    formats = np.lib.format
    with damaged("holds Python objects. Save an array of numbers with numpy.save."):
        file = io.BytesIO(data)
        read_header = (
            formats.read_array_header_1_0 if formats.read_magic(file)[0] == 1 else formats.read_array_header_2_0
        )
        shape, _, dtype = read_header(file)
        if not dtype.hasobject:
            check_table(shape, dtype)
        return Grid(formats.read_array(io.BytesIO(data), allow_pickle=False).squeeze())


def read_cifti(data: bytes) -> Grid:
    """A .ptseries.nii or a .pconn.nii."""
    from nibabel import cifti2

    with damaged("is not a parcellated CIFTI file (.ptseries.nii). For fMRIPrep's images, run `brainviz extract`."):
        image = cifti2.Cifti2Image.from_bytes(data)
        check_table(image.shape, image.get_data_dtype())
        down, across = (image.header.get_axis(number) for number in range(2))
        if not isinstance(across, cifti2.ParcelsAxis):
            raise InputError("has a value for each vertex, not each parcel. Parcellate it into a .ptseries.nii.")
        grid = Grid(np.asarray(image.dataobj), columns=across.name.tolist())
        if isinstance(down, cifti2.ParcelsAxis):
            grid.rows = down.name.tolist()
        elif isinstance(down, cifti2.SeriesAxis):
            grid.down, grid.tr = "frames", float(down.step) if down.unit == "SECOND" else np.nan
        else:
            raise InputError("holds maps, not a time series. Give a .ptseries.nii.")
        return grid


def read_gifti(data: bytes) -> Grid:
    """A matrix in a .shape.gii, as micapipe writes it."""
    from nibabel import GiftiImage

    with damaged("is not a GIFTI file that holds one matrix."):
        if b"ExternalFileBinary" in data or b"<!ENTITY" in data:
            raise InputError("refers to data outside itself, which is not followed. Save the matrix as .tsv or .npy.")
        packed = re.findall(rb"GZipBase64Binary.*?<Data>([^<]*)", data, flags=re.DOTALL)
        check_unpacked(sum(unpacked_size(base64.b64decode(part)) for part in packed))
        (array,) = GiftiImage.from_bytes(data).darrays
        check_table(array.data.shape, array.data.dtype)
        return Grid(array.data.squeeze())
