"""Write the small files that the fuzz tests damage, each with its format's own library.

Run it from anywhere after `pip install h5py onnx torch zarr`.
"""

import os
import pickle
import shutil
from pathlib import Path

import h5py
import numpy as np
import onnx
import torch
import torch.distributed.checkpoint
import zarr
from onnx import helper, numpy_helper

VALUES = np.arange(12, dtype="f4").reshape(3, 4)


def write_hdf5(version: str) -> None:
    with h5py.File(f"{version}.h5", "w", libver=(version, "latest")) as file:
        file.create_dataset("g/x", data=VALUES, chunks=(2, 3), compression="gzip", shuffle=True)
        file["g/x"].attrs["units"] = "K"
        file["table"] = np.zeros(2, [("a", ">i2"), ("b", "f4", (2,))])
        file["scale"] = VALUES[0]
        file["scale"].make_scale()
        file["g/x"].dims[1].attach_scale(file["scale"])


def write_onnx() -> None:
    listed = helper.make_tensor("listed", onnx.TensorProto.INT64, [2], [-1, 300])
    node = helper.make_node("Constant", [], ["ints"], value_ints=[1, 2])
    parts = [numpy_helper.from_array(part, "few") for part in (VALUES[0, :1], np.array([2]))]
    sparse = helper.make_sparse_tensor(parts[0], parts[1], [3])
    tensors = [listed, numpy_helper.from_array(VALUES, "raw")]
    graph = helper.make_graph([node], "g", [], [], tensors, sparse_initializer=[sparse])
    onnx.save(helper.make_model(graph), "model.onnx")


def write_torch() -> None:
    dense = torch.tensor(VALUES)
    scales, zeros = torch.ones(3), torch.zeros(3, dtype=torch.long)
    quantised = torch.quantize_per_channel(dense, scales, zeros, 0, torch.qint8)
    torch.save([dense.to_sparse(), dense.to_sparse_bsr((1, 2)), quantised], "special.pt")
    Path("plain.pkl").write_bytes(pickle.dumps({"a": VALUES, "b": dense}))
    np.save("objects.npy", np.array({"a": VALUES}))
    torch.distributed.checkpoint.save({"x": dense, "step": 1}, checkpoint_id="distributed")


def main() -> None:
    folder = Path(__file__).parent / "files"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    os.chdir(folder)
    write_hdf5("earliest")
    write_hdf5("v110")
    write_onnx()
    write_torch()
    zarr.create_array("v2.zarr", data=VALUES, chunks=(3, 3), zarr_format=2, order="F")
    zarr.create_array("v3.zarr", data=VALUES, chunks=(2, 2), shards=(4, 4))
    Path("table.csv").write_text('Title\n"a";b\n1,5;nan\n0x1p2;;\n')
    Path("nested.json").write_text('[[1, "nan"],\n [3, 4e1]]')


if __name__ == "__main__":
    main()
