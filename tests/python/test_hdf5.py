"""HDF5 and netCDF-4, as their own libraries write them."""

import os
import zipfile

import h5py
import hdf5plugin
import netCDF4
import numpy as np
import pytest
from readback import assert_holds, failure, info, noise, run, values

CUBE = noise((9, 14, 11))
FILTERS = {
    "none": {},
    "gzip": {"compression": "gzip", "shuffle": True, "fletcher32": True},
    "lzf": {"compression": "lzf"},
    "szip": {"compression": "szip"},
    "zstd": hdf5plugin.Zstd(),
    "lz4": hdf5plugin.LZ4(),
    "bzip2": hdf5plugin.BZip2(),
    "bitshuffle": hdf5plugin.Bitshuffle(),
    "blosc": hdf5plugin.Blosc("zstd", shuffle=hdf5plugin.Blosc.BITSHUFFLE),
    "blosc2": hdf5plugin.Blosc2(),
}


@pytest.mark.parametrize("version", ["earliest", "v108", "v110", "latest"])
def test_every_index_and_filter(tmp_path, version):
    path = tmp_path / "a.h5"
    with h5py.File(path, "w", libver=(version, "latest")) as file:
        for name, options in FILTERS.items():
            file.create_dataset(f"by/{name}", data=CUBE, chunks=(4, 5, 6), **options)
        file.create_dataset("grows", data=CUBE, chunks=(2, 5, 6), maxshape=(None, 14, 11))
        file.create_dataset("spreads", data=CUBE, chunks=(2, 5, 6), maxshape=(None, None, 11))
        file.create_dataset("one", data=CUBE, chunks=CUBE.shape, compression="gzip")
        file.create_dataset("rounded", data=CUBE, chunks=(4, 5, 6), scaleoffset=1)
        file.create_dataset("holes", (9, 7), "f4", chunks=(2, 3), fillvalue=-999)[2:5, 4] = 1
        file.create_dataset("unwritten", (3, 2), "i2", fillvalue=7)
        file["whole"], file["scalar"], file["empty"] = CUBE, 2.5, np.zeros((0, 3))
    with h5py.File(path) as file:
        names = [*(f"by/{name}" for name in FILTERS), *set(file) - {"by"}]
        assert_holds(path, {name.replace("/", "."): file[name][()] for name in names})
    assert info(path)["tensors"]["holes"]["fill_value"] == "-999.0"
    window = values(path, "by.gzip", "--slice", "7:0:-2, 3:, ::4")
    assert (window == CUBE[7:0:-2, 3:, ::4]).all()


def test_types_and_fields(tmp_path):
    codes = ["?", "i1", ">i2", "u8", "f2", ">f8", "g", "c8", ">c16", "S3"]
    arrays = {f"t{nth}": noise((4, 3)).astype(code) for nth, code in enumerate(codes)}
    del arrays["t6"]
    record = np.dtype([("id", ">u2"), ("at", [("xy", "f4", (2, 3)), ("ok", "?")])], align=True)
    table = np.zeros((5, 4), record)
    table["id"], table["at"]["xy"] = np.arange(20).reshape(5, 4), noise((5, 4, 2, 3))
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.update(arrays)
        file["flat"] = table
        file.create_dataset("cut", data=table, chunks=(2, 3), compression="gzip")
        file["words"], file["nothing"] = ["a", "bc"], h5py.Empty("f4")
    for name in ("flat", "cut"):
        arrays |= {f"{name}.at.{field}": table["at"][field] for field in ("xy", "ok")}
        arrays[f"{name}.id"] = table["id"]
    assert_holds(tmp_path / "a.h5", arrays, besides=["words", "nothing"])
    assert run("check", tmp_path / "a.h5").returncode == 0


def test_integers_of_fewer_bits_than_their_size(tmp_path):
    narrow = h5py.h5t.STD_I16LE.copy()
    narrow.set_precision(11)
    narrow.set_offset(3)
    with h5py.File(tmp_path / "a.h5", "w") as file:
        h5py.h5d.create(file.id, b"x", narrow, h5py.h5s.create_simple((3,)))
        file["x"][:] = [-5, 0, 1000]
    assert values(tmp_path / "a.h5", "x").tolist() == [-5, 0, 1000]


def test_nothing_outside_the_file_is_opened(tmp_path):
    """Opening the pipe would wait for ever."""
    pipe = str(tmp_path / "pipe")
    with h5py.File(tmp_path / "a.h5", "w", libver="latest") as file:
        file["g/own"], file["link"] = CUBE, h5py.ExternalLink(pipe, "/x")
        file["g/back"], file["soft"] = file["g"], h5py.SoftLink("/link")
        file.create_dataset("stored", (4,), "f4", external=[(pipe, 0, 16)])
        layout = h5py.VirtualLayout((4,), "f4", maxshape=(None,))
        source = h5py.VirtualSource(pipe, "x", (4,), maxshape=(None,))
        layout[: h5py.h5s.UNLIMITED] = source[: h5py.h5s.UNLIMITED]
        file.create_virtual_dataset("virtual", layout)
    os.mkfifo(pipe)
    assert_holds(tmp_path / "a.h5", {"g.own": CUBE}, besides=["link", "stored", "virtual"])
    for name in ("link", "stored", "virtual"):
        assert "not followed" in failure(tmp_path / "a.h5", name)


def test_a_bad_chunk_or_an_unknown_filter_fails_that_tensor_alone(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["good"] = CUBE
        bad = file.create_dataset("bad", data=CUBE, chunks=(4, 5, 6), compression="gzip")
        bad.id.write_direct_chunk((4, 5, 0), b"no gzip")
        file.create_dataset("lossy", data=CUBE, chunks=(4, 5, 6), **hdf5plugin.Zfp(rate=8))
        file.create_dataset("huge", (1 << 20, 300), "f4", chunks=(1 << 20, 300))
    assert "chunk at [4, 5, 0] is damaged" in failure(tmp_path / "a.h5", "bad")
    assert "filter 32013" in failure(tmp_path / "a.h5", "lossy")
    assert "1 GiB" in failure(tmp_path / "a.h5", "huge")


def test_netcdf_names_its_axes_and_offers_its_fill_value(tmp_path):
    path = tmp_path / "sea.nc"
    with netCDF4.Dataset(path, "w") as file:
        file.title = "a sea"
        for name, length in [("time", None), ("y", 3), ("x", 3)]:
            file.createDimension(name, length)
        file.createVariable("x", "f8", ["x"])[:] = [1, 2, 3]
        heat = file.createVariable("heat", "f4", ["time", "y", "x"], zlib=True, fill_value=-999)
        heat[:2, :2], heat.units = 5, "K"
        file.createVariable("turned", "i2", ["x", "y"])[:] = 1
    report = info(path)
    axes = {name: tensor["axes"] for name, tensor in report["tensors"].items()}
    assert axes == {"heat": ["time", "y", "x"], "turned": ["x", "y"], "x": ["x"]}
    assert (report["metadata"]["title"], report["metadata"]["heat.units"]) == ("a sea", "K")
    assert b"--missing=-999.0" in run("stats", path).stderr
    assert run("stats", path, "--missing=-999.0").stderr == b""


def test_netcdf_as_a_dying_program_leaves_it(tmp_path):
    with netCDF4.Dataset(tmp_path / "a.nc", "w") as file:
        file.createDimension("t", None), file.createDimension("y", 3)
        for name, steps in [("whole", 5), ("short", 2), ("y", 0)]:
            file.createVariable(name, "f4", ["t", "y"], fill_value=np.nan)[:steps] = np.ones(
                (steps, 3)
            )
    assert set(info(tmp_path / "a.nc")["tensors"]) == {"whole", "short", "y"}
    done = run("check", tmp_path / "a.nc")
    assert b"short: only 2 of the 5 steps along t" in done.stderr
    assert b"_FillValue" not in done.stderr
    assert run("diff", tmp_path / "a.nc", tmp_path / "a.nc").returncode == 0
    (tmp_path / "empty.nc").touch()
    assert (done.returncode, run("check", tmp_path).returncode) == (0, 2)


def test_dimension_scales_and_labels_name_axes(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["cube"], file["depth"] = CUBE, np.arange(14)
        file["depth"].make_scale()
        file["cube"].dims[1].attach_scale(file["depth"])
        file["cube"].dims[2].label = "band"
    assert info(tmp_path / "a.h5")["tensors"]["cube"]["axes"] == [None, "depth", "band"]


def test_a_block_before_it_a_pipe_and_a_keras_archive(tmp_path):
    with h5py.File(tmp_path / "a.mat", "w", userblock_size=512) as file:
        file["w"] = CUBE
        file["w"].attrs["MATLAB_class"] = np.bytes_("single")
    with open(tmp_path / "a.mat", "r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file")
    assert_holds(tmp_path / "a.mat", {"w": CUBE})
    assert "reverse of MATLAB's" in info(tmp_path / "a.mat")["tensors"]["w"]["note"]
    assert run("check", "-", stdin=(tmp_path / "a.mat").read_bytes()).returncode == 0
    with zipfile.ZipFile(tmp_path / "a.keras", "w") as archive:
        archive.write(tmp_path / "a.mat", "model.weights.h5")
    assert_holds(tmp_path / "a.keras", {"w": CUBE})


def test_an_older_format_keeps_its_name_beside_a_new_one(tmp_path):
    with h5py.File(tmp_path / "m.h5", "w") as file:
        file["w"] = CUBE
    os.utime(tmp_path / "m.h5", (1, 1))
    np.savez(tmp_path / "m.npz", w=CUBE[0])
    assert_holds(tmp_path, {"m.w": CUBE[0], "m.w#2": CUBE})
