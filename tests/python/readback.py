"""Asking the binary what a file holds, to compare with what its own library wrote."""

import io
import json
import subprocess

import numpy as np


def run(*arguments, stdin=None):
    command = ["tensor-tui", *map(str, arguments)]
    return subprocess.run(command, input=stdin, capture_output=True, timeout=120)


def info(*paths):
    done = run("info", "--json", *paths)
    assert done.returncode == 0, done.stderr
    report = json.loads(done.stdout)
    return {**report, "tensors": {tensor["name"]: tensor for tensor in report["tensors"]}}


def values(path, name, *flags):
    done = run("export", path, "-t", name, "-o", "-", *flags)
    assert done.returncode == 0, (name, done.stderr)
    return np.load(io.BytesIO(done.stdout))


def assert_holds(path, arrays, besides=()):
    """The file lists just these, and gives each bit for bit."""
    assert set(info(path)["tensors"]) == {*arrays, *besides}
    for name, array in arrays.items():
        want, got = np.asarray(array), values(path, name)
        want = want.astype(want.dtype.newbyteorder("=")) if want.dtype.kind != "V" else want
        assert (got.shape, got.itemsize) == (want.shape, want.itemsize), name
        assert got.dtype == want.dtype or got.dtype.kind == "V", name
        assert got.tobytes() == want.tobytes(), name


def failure(path, name):
    """Why `check` cannot read this tensor, while it reads some other."""
    done = run("check", "--json", path)
    assert done.returncode in (1, 2), done.stderr
    return {lost["name"]: lost["reason"] for lost in json.loads(done.stdout)["unreadable"]}[name]


def noise(shape, dtype="f4", seed=0):
    return np.asarray(np.random.default_rng(seed).standard_normal(shape) * 50).astype(dtype)
