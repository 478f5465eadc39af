"""Reads, checks and dumps, against NumPy and against the explorer's own checks."""

import json
import random

import jax.numpy as jnp
import ml_dtypes
import numpy as np
import pytest
import torch
from tensor_tui import _checks
from tensor_tui._dumps import write_npy
from tensor_tui._frameworks import ArraySource, source_of
from tensor_tui._layout import Layout


class OnlyDLPack:
    def __init__(self, tensor):
        self.__dlpack__, self.__dlpack_device__ = tensor.__dlpack__, tensor.__dlpack_device__


def tensors():
    base = np.arange(120, dtype="float32").reshape(4, 5, 6)
    for dtype in (torch.float32, torch.bfloat16, torch.float8_e4m3fn, torch.int64):
        tensor = torch.from_numpy(base).to(dtype).permute(2, 0, 1)[1::2]
        yield tensor, tensor.view(getattr(torch, f"int{8 * tensor.element_size()}")).numpy()
    yield torch.from_numpy(base).requires_grad_() * 1, base
    yield torch.ones(3, dtype=torch.complex64).mul(1j).conj(), np.full(3, 0 - 1j, "complex64")
    yield torch.ones(1, 2).expand(3, 2), np.ones((3, 2), "float32")
    for array in (base.T, base[::-1, 1:, ::2], base.astype(">f8"), base[0, 0, 0, ...], base[:0]):
        yield array, array
    yield jnp.asarray(base, jnp.bfloat16), base.astype(ml_dtypes.bfloat16)
    # As a JAX array on a device is read.
    yield ArraySource(jnp.asarray(base)), base
    yield OnlyDLPack(torch.from_numpy(base).half()), base.astype("float16")


@pytest.mark.parametrize(("tensor", "expected"), list(tensors()))
def test_any_window_of_the_buffer_holds_the_tensors_values(tensor, expected):
    source, chance = source_of(tensor), random.Random(7)
    layout = source.layout
    assert layout.gather(source.fetch) == expected.tobytes()
    for _ in range(20 * bool(expected.size)):
        terms = [
            slice(chance.randrange(n), None, chance.choice([1, 2, -1])) for n in expected.shape
        ]
        runs = [range(n)[term] for n, term in zip(expected.shape, terms, strict=True)]
        axes = list(zip(runs, layout.strides, strict=True))
        window = Layout(
            [len(run) for run in runs],
            [run.step * stride for run, stride in axes],
            sum(run.start * stride for run, stride in axes),
            layout.item_size,
        )
        assert window.gather(source.fetch) == expected[(*terms, ...)].tobytes()


def test_nothing_is_copied_up_front():
    for tensor in (np.zeros((4, 4), "float32").T, torch.zeros(4, 4, dtype=torch.bfloat16)[:, ::2]):
        source = source_of(tensor)
        tensor[0, 0] = 1
        assert any(source.fetch(0, source.dtype.size))


CHECKS = [
    "abnormal",
    "nan",
    "inf",
    "pos-inf",
    "neg-inf",
    "finite",
    "normal",
    "zero",
    "negative",
    "positive",
    "subnormal",
]
CHECKS += [
    "x == 0.1",
    "x != 3",
    "abs(x) > 127",
    "x > 1e5",
    "0 < abs(x) <= 1e-60",
    "not (x >= -2.5 or nan)",
    "x > 9007199254740992",
]


@pytest.mark.parametrize(
    "dtype", ["float16", "float32", "float64", "int8", "uint8", "int64", "bool"]
)
def test_checks_agree_with_the_explorers(dtype, scene):
    floats = [0, -0.0, 0.1, -2.5, 3, 1e-7, 1e-40, 65504, 1e30, np.inf, -np.inf, np.nan]
    with np.errstate(all="ignore"):
        array = np.array(
            floats if "float" in dtype else [0, 3, -2, -3, -128, 127, 2**53 + 1]
        ).astype(dtype)
    with (scene.folder / "x.npy").open("wb") as out:
        write_npy(source_of(array), out)
    for check in CHECKS:
        ran = scene.run(["tensor-tui", "check", "x.npy", "--json", "--limit=99", "--check", check])
        expected = json.loads(ran.stdout)["tensors"][0]["hits"]
        for tensor in (array, torch.from_numpy(array)):
            assert list(_checks.hits(_checks.parse(check), source_of(tensor))) == expected, check
