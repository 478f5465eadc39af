"""Times NumPy and PyTorch on the benchmark's jobs.

Each line of input is a job: `operation`, `paths`, the `dtype` of raw values or null, and the
`step` between columns. Each answer is two times in seconds. Both libraries get a memory map, and
work on slabs of it: that is faster than the whole at once, and keeps their memory bounded too.
"""

import json
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

import gguf
import ml_dtypes
import numpy as np
import torch

SLAB_VALUES = 1 << 20
BLOCK = 16
PATIENCE_SECONDS = 3
SHORTEST_SECONDS = 0.5


def slabs(job: dict[str, Any]) -> Iterator[list[Any]]:
    """Matching parts of each file, cut along the first file's storage order."""
    quantised = None
    if job["paths"][0].endswith(".gguf"):
        tensors = [gguf.GGUFReader(path).tensors[0] for path in job["paths"]]
        arrays, quantised = [tensor.data for tensor in tensors], tensors[0].tensor_type
    else:
        arrays = [np.load(path, mmap_mode="c") for path in job["paths"]]
    if job["dtype"]:
        arrays = [array.view(getattr(ml_dtypes, job["dtype"])) for array in arrays]
    if arrays[0].flags.f_contiguous:
        arrays = [array.T for array in arrays]
    rows = SLAB_VALUES // 16384
    for start in range(0, len(arrays[0]), rows):
        parts = [np.asarray(array[start : start + rows, :: job["step"]]) for array in arrays]
        yield [gguf.dequantize(part, quantised) for part in parts] if quantised else parts


def check(xp: Any, x: Any) -> object:
    return xp.count_nonzero(~xp.isfinite(x))


def stats(xp: Any, x: Any) -> object:
    finite = xp.isfinite(x)
    if not finite.all():
        x = x[finite]
    if len(x) == 0:
        return None
    wide = xp.asarray(x, dtype=xp.float64).reshape(-1)
    return xp.count_nonzero(x), x.argmin(), x.argmax(), wide.sum(), wide @ wide


def overview(xp: Any, x: Any) -> object:
    rows = xp.amax(xp.abs(x).reshape(-1, BLOCK, x.shape[1]), 1)
    return xp.amax(rows.reshape(len(rows), -1, BLOCK), 2)


def diff(xp: Any, want: Any, got: Any) -> object:
    mismatches = xp.count_nonzero(~xp.isclose(got, want, equal_nan=True))
    gap, want = [xp.asarray(x, dtype=xp.float32).reshape(-1) for x in (got - want, want)]
    return mismatches, xp.abs(gap).max(), gap @ gap, want @ want


def row_sums(xp: Any, x: Any) -> object:
    return stats(xp, xp.sum(x, -1, dtype=xp.float64))


def softmax(xp: Any, x: Any) -> object:
    wide = xp.asarray(x, dtype=xp.float64)
    wide -= xp.amax(wide, -1)[:, None]
    xp.exp(wide, out=wide)
    wide /= xp.sum(wide, -1)[:, None]
    return stats(xp, wide)


OPERATIONS: dict[str, Callable[..., object]] = {
    "check": check,
    "stats": stats,
    "overview": overview,
    "diff": diff,
    "sum(x, -1)": row_sums,
    "softmax(x, -1)": softmax,
}


def work(job: dict[str, Any], xp: Any, convert: Callable[[Any], Any]) -> None:
    if job["operation"] == "x - mean(x)":
        means = [float(xp.mean(convert(x), dtype=xp.float64)) for (x,) in slabs(job)]
        mean = statistics.fmean(means)
        for (x,) in slabs(job):
            wide = xp.asarray(convert(x), dtype=xp.float64)
            wide -= mean
            stats(xp, wide)
    else:
        for parts in slabs(job):
            OPERATIONS[job["operation"]](xp, *map(convert, parts))


def for_numpy(x: Any) -> Any:
    """Arithmetic on narrow floats is quicker once they are widened."""
    return x if x.dtype.kind == "i" else x.astype(np.float32, copy=False)


def for_torch(x: Any) -> Any:
    if x.dtype.name == "bfloat16":
        return torch.from_numpy(x.view(np.int16)).view(torch.bfloat16)
    if x.dtype.name.startswith("float8"):
        # There is no arithmetic on these.
        return torch.from_numpy(x.view(np.uint8)).view(getattr(torch, x.dtype.name)).float()
    return torch.from_numpy(x)


def seconds(job: dict[str, Any], xp: Any, convert: Callable[[Any], Any]) -> float:
    times: list[float] = []
    while sum(times) < (PATIENCE_SECONDS if len(times) < 3 else SHORTEST_SECONDS):
        started = time.perf_counter()
        work(job, xp, convert)
        times.append(time.perf_counter() - started)
    return statistics.median_low(times)


print("ready", flush=True)
for line in sys.stdin:
    job = json.loads(line)
    print(json.dumps([seconds(job, np, for_numpy), seconds(job, torch, for_torch)]), flush=True)
