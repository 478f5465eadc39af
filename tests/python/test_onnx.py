"""ONNX, as its own library writes it."""

import ml_dtypes
import numpy as np
import onnx
from onnx import helper, numpy_helper
from readback import assert_holds, failure, info, noise

SQUARE = noise((3, 5))


def model(nodes=(), tensors=(), **more):
    return helper.make_model(helper.make_graph(nodes, "graph", [], [], tensors, **more))


def test_every_type_raw_and_listed(tmp_path):
    plain = ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8", "c8", "c16"]
    plain += [ml_dtypes.bfloat16, ml_dtypes.float8_e5m2, ml_dtypes.float8_e4m3fn]
    packed = [ml_dtypes.int4, ml_dtypes.uint4, ml_dtypes.int2, ml_dtypes.float4_e2m1fn]
    tensors, arrays = [], {}
    for nth, dtype in enumerate(plain + packed):
        array = noise((3, 5), "i1").astype(dtype)
        kind = helper.np_dtype_to_tensor_dtype(array.dtype)
        tensors += [numpy_helper.from_array(array, f"raw{nth}")]
        tensors += [helper.make_tensor(f"listed{nth}", kind, array.shape, array.ravel())]
        for tensor in tensors[-2:]:
            read = numpy_helper.to_array(tensor)
            arrays[tensor.name] = read.astype("f4") if nth >= len(plain) else read
    onnx.save(model(tensors=tensors), tmp_path / "a.onnx")
    assert_holds(tmp_path / "a.onnx", arrays)


def test_constants_branches_and_sparse_tensors(tmp_path):
    def constant(name, **value):
        return helper.make_node("Constant", [], [name], **value)

    branch = model([constant("inner", value=numpy_helper.from_array(SQUARE, "other"))]).graph
    nodes = [constant("half", value_float=0.5), constant("axes", value_ints=[-1, 300])]
    nodes += [helper.make_node("If", ["c"], ["y"], then_branch=branch)]
    nodes += [helper.make_node("LeakyRelu", ["y"], ["z"], alpha=0.1)]
    parts = [np.float32([7, 8]), np.int64([[0, 1], [2, 0]])]
    sparse = helper.make_sparse_tensor(*(numpy_helper.from_array(p, "few") for p in parts), [3, 2])
    onnx.save(model(nodes, sparse_initializer=[sparse]), tmp_path / "a.onnx")
    few = np.float32([[0, 7], [0, 0], [8, 0]])
    arrays = {"inner": SQUARE, "half": np.float32(0.5), "axes": [-1, 300], "few": few}
    assert_holds(tmp_path / "a.onnx", arrays)


def test_a_lone_tensor(tmp_path):
    onnx.save_tensor(numpy_helper.from_array(SQUARE, "y"), tmp_path / "output_0.pb")
    onnx.save_tensor(numpy_helper.from_array(np.array([4])), tmp_path / "one.pb")
    onnx.save_tensor(numpy_helper.from_array(np.array(4)), tmp_path / "scalar.pb")
    assert_holds(tmp_path, {"output_0": SQUARE, "one": [4], "scalar": 4})


def test_external_data_must_lie_under_the_models_folder(tmp_path):
    folder = tmp_path / "model"
    folder.mkdir()
    names = ["near", "above", "absolute", "linked", "gone"]
    saved = model(tensors=[numpy_helper.from_array(SQUARE, name) for name in names])
    onnx.save(saved, folder / "a.onnx", save_as_external_data=True, size_threshold=0, location="w")
    assert info(folder)["passed_over"] == []
    (tmp_path / "secret").write_bytes((folder / "w").read_bytes())
    (folder / "link").symlink_to(tmp_path / "secret")
    places = ["w", "../secret", str(tmp_path / "secret"), "link", "gone"]
    for tensor, place in zip(saved.graph.initializer, places, strict=True):
        tensor.external_data[0].value = place
    (folder / "a.onnx").write_bytes(saved.SerializeToString())
    assert_holds(folder / "a.onnx", {"near": SQUARE}, besides=names)
    for name in names[1:4]:
        assert "outside the model's folder" in failure(folder / "a.onnx", name)
    assert "no such file" in failure(folder / "a.onnx", "gone")
