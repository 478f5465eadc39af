"""Writes 1 GiB in one of the chunked formats, and times its own library's search for NaN.

The arguments are the kind of file and its path. It prints the time in seconds.
"""

import sys
import time
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import zarr
from zarr.codecs import BloscCodec, ZstdCodec

SIDE = 16384
SLAB = 1024
CHUNKS = (512, 512)


def create(kind: str, path: Path) -> Any:
    shape = (SIDE, SIDE)
    if path.suffix == ".h5":
        packing = {"chunks": CHUNKS, "compression": "gzip"} if kind == "gzip" else {}
        return h5py.File(path, "w").create_dataset("x", shape, "f4", **packing)
    codec = BloscCodec(cname="lz4") if kind == "blosc" else ZstdCodec()
    return zarr.create_array(path, shape=shape, chunks=CHUNKS, dtype="f4", compressors=codec)


def write(kind: str, path: Path) -> None:
    """Noise with the precision of float16, so that it compresses to about half."""
    array = create(kind, path)
    slab = np.random.default_rng(0).standard_normal((SLAB, SIDE), "f4").astype("f2").astype("f4")
    for start in range(0, SIDE, SLAB):
        array[start : start + SLAB] = slab
    if path.suffix == ".h5":
        array.file.close()


def seconds_to_search(path: Path) -> float:
    started = time.perf_counter()
    array = h5py.File(path)["x"] if path.suffix == ".h5" else zarr.open_array(path, mode="r")
    for start in range(0, SIDE, SLAB):
        np.isnan(array[start : start + SLAB]).any()
    return time.perf_counter() - started


write(sys.argv[1], Path(sys.argv[2]))
print(sorted(seconds_to_search(Path(sys.argv[2])) for _ in range(3))[1])
