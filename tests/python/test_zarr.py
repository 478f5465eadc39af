"""Zarr 2 and 3, as zarr-python writes them."""

import json

import numcodecs
import numpy as np
import pytest
import zarr
from readback import assert_holds, failure, info, noise, run
from zarr import codecs

pytestmark = pytest.mark.filterwarnings("ignore")
CUBE = noise((9, 14, 11))


def write(group, name, data, **options):
    """Leaves the last rows unwritten."""
    options.setdefault("chunks", (4, 5, 6)[: data.ndim])
    array = group.create_array(name, shape=data.shape, dtype=data.dtype, **options)
    array[(slice(0, 4),) * min(data.ndim, 1)] = data[:4] if data.ndim else data
    return array[...]


def test_version_2(tmp_path):
    group = zarr.open_group(tmp_path / "a.zarr", mode="w", zarr_format=2)
    compressors = [None, numcodecs.Zlib(), numcodecs.GZip(), numcodecs.BZ2(), numcodecs.LZ4()]
    compressors += [numcodecs.Zstd(checksum=True)]
    for name in ("lz4", "lz4hc", "blosclz", "zstd", "zlib"):
        compressors += [numcodecs.Blosc(name, shuffle=shuffle) for shuffle in (0, 1, 2)]
    options = [{"compressors": compressor, "fill_value": np.nan} for compressor in compressors]
    options += [{"order": "F"}, {"chunk_key_encoding": {"name": "v2", "separator": "/"}}]
    filters = [numcodecs.Shuffle(4), numcodecs.Delta("<f4"), numcodecs.BitRound(5)]
    filters += [numcodecs.CRC32(), numcodecs.Adler32(), numcodecs.Fletcher32(), numcodecs.CRC32C()]
    options += [{"filters": [one]} for one in filters]
    arrays = {f"g.a{n}": write(group, f"g/a{n}", CUBE, **one) for n, one in enumerate(options)}
    fills = {">i2": -7, "u8": 2**64 - 1, "?": True, "f2": -np.inf, ">c8": 1 + 2j, "S3": b"ab"}
    for nth, (code, fill) in enumerate({**fills, "U2": "é", "M8[s]": None}.items()):
        data = noise((9, 4), "i4").astype(code)
        arrays[f"t{nth}"] = write(group, f"t{nth}", data, fill_value=fill)
    arrays["scalar"] = write(group, "scalar", np.array(2.5))
    table = np.zeros(9, [("a", "<f4"), ("b", "<i2")])
    table["a"] = CUBE[:, 0, 0]
    table = write(group, "table", table)
    assert_holds(tmp_path / "a.zarr", arrays | {"table.a": table["a"], "table.b": table["b"]})


def test_version_3(tmp_path):
    group = zarr.open_group(tmp_path / "a.zarr", mode="w")
    turned = codecs.TransposeCodec(order=(2, 0, 1))
    inner = codecs.ShardingCodec(chunk_shape=(2, 1, 3), codecs=[turned, codecs.BytesCodec()])
    options = [
        {"compressors": None, "fill_value": -0.0},
        {"compressors": [codecs.GzipCodec(), codecs.Crc32cCodec()], "fill_value": np.inf},
        {"compressors": codecs.BloscCodec(shuffle="bitshuffle"), "filters": [turned]},
        {"serializer": codecs.BytesCodec(endian="big"), "fill_value": 3},
        {"chunk_key_encoding": {"name": "default", "separator": "."}},
        {"chunk_key_encoding": {"name": "v2", "separator": "."}},
        {"shards": (8, 10, 6), "fill_value": np.nan},
        {"shards": {"shape": (8, 10, 12), "index_location": "start"}, "filters": [turned]},
        {
            "compressors": None,
            "serializer": codecs.ShardingCodec(chunk_shape=(2, 5, 3), codecs=[inner]),
        },
    ]
    arrays = {f"a{n}": write(group, f"a{n}", CUBE, **one) for n, one in enumerate(options)}
    arrays["scalar"] = write(group, "scalar", np.array(2.5))
    arrays["complex"] = write(group, "complex", CUBE.astype("c16"), fill_value=complex(np.nan, 1))
    arrays["dates"] = write(group, "dates", noise((9,), "i8").astype("M8[ms]"))
    group.create_array("words", shape=(2,), dtype=str)
    assert_holds(tmp_path / "a.zarr", arrays, besides=["words"])


def test_names_axes_and_attributes(tmp_path):
    group = zarr.open_group(tmp_path / "sea.zarr", mode="w", attributes={"low": np.nan})
    heat = write(group, "deep/heat", CUBE, dimension_names=["t", None, "x"], fill_value=-999)
    np.save(tmp_path / "sea.zarr/deep/other.npy", CUBE)
    assert_holds(tmp_path, {"sea.deep.heat": heat, "sea.zarr/deep/other": CUBE})
    assert_holds(tmp_path / "sea.zarr/deep/heat", {"heat": heat})
    report = info(tmp_path / "sea.zarr/zarr.json")
    listed = report["tensors"]["deep.heat"]
    assert (listed["axes"], listed["fill_value"]) == (["t", None, "x"], "-999.0")
    assert (report["metadata"], report["passed_over"]) == ({"low": "NaN"}, [])


def test_damage_fails_one_array_and_never_gives_its_fill_value(tmp_path):
    path = tmp_path / "a.zarr"
    group = zarr.open_group(path, mode="w")
    for name in ("good", "cut", "empty", "lost", "unknown", "garbled", "bomb"):
        write(group, name, CUBE)
    write(group, "shard", CUBE, shards=(8, 10, 12))
    (path / "cut/c/0/1/0").write_bytes((path / "cut/c/0/1/0").read_bytes()[:-9])
    (path / "empty/c/0/1/0").write_bytes(b"")
    (path / "bomb/c/0/1/0").write_bytes(numcodecs.Zstd().encode(bytes(1 << 28)))
    (path / "lost/c/0/1/0").unlink()
    (path / "lost/c/0/1/0").symlink_to("nowhere")
    (path / "shard/c/0/0/0").write_bytes((path / "shard/c/0/0/0").read_bytes()[:-1])
    (path / "garbled/zarr.json").write_text("{")
    document = json.loads((path / "unknown/zarr.json").read_text())
    document["codecs"][1]["name"] = "squeeze"
    (path / "unknown/zarr.json").write_text(json.dumps(document))
    for name in ("cut", "empty", "lost", "bomb"):
        assert "c/0/1/0" in failure(path, name)
    assert "checksum" in failure(path, "shard")
    assert "squeeze" in failure(path, "unknown")
    assert "zarr.json" in failure(path, "garbled")
    assert run("check", path, "-t", "good").returncode == 0
