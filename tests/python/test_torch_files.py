"""Pickles, and PyTorch's files beyond dense checkpoints, as their own libraries write them."""

import pickle
import subprocess
import sys
import textwrap

import numpy as np
import pytest
import torch
from readback import assert_holds, failure, info, noise, run, values

pytestmark = pytest.mark.filterwarnings("ignore")
SQUARE = noise((6, 8))


def test_sparse_layouts(tmp_path):
    dense = torch.tensor(SQUARE * (SQUARE > 30) + 0)
    batch = torch.stack([dense, 2 * dense])
    tensors = {
        "coo": dense.to_sparse(),
        "hybrid": batch.to_sparse(2),
        "repeats": torch.sparse_coo_tensor([[2, 0, 2]], [1.5, 2.0, 4.0], [4]),
        "none": torch.zeros(2, 2).to_sparse(),
        "csr": batch.to_sparse_csr(),
        "csc": dense.to_sparse_csc(),
        "bsr": dense.to_sparse_bsr((3, 2)),
        "bsc": batch.to_sparse_bsc((2, 4)),
    }
    torch.save(tensors, tmp_path / "a.pt")
    assert_holds(tmp_path / "a.pt", {name: one.to_dense() for name, one in tensors.items()})
    torch.save([dense, torch.sparse_coo_tensor([[9]], [1.0], [4])], tmp_path / "b.pt")
    assert "outside its shape" in failure(tmp_path / "b.pt", "1")


def test_quantised_tensors_and_float4(tmp_path):
    cube = torch.tensor(noise((3, 4, 5)))
    scales, zeros = torch.rand(4, dtype=torch.double) + 0.5, torch.tensor([1, -2, 3, 0])
    tensors = {
        "signed": torch.quantize_per_tensor(cube, 0.7, 3, torch.qint8).transpose(0, 2),
        "unsigned": torch.quantize_per_tensor(cube, 0.7, 100, torch.quint8),
        "wide": torch.quantize_per_tensor(cube, 0.001, 3, torch.qint32),
        "channels": torch.quantize_per_channel(cube, scales, zeros, 1, torch.qint8),
        "floats": torch.quantize_per_channel(cube, scales.float(), zeros + 0.5, 1, torch.quint8),
    }
    pairs = torch.tensor([[0x21, 0xF7]], dtype=torch.uint8).view(torch.float4_e2m1fn_x2)
    torch.save({**tensors, "pairs": pairs}, tmp_path / "a.pt")
    arrays = {name: one.dequantize() for name, one in tensors.items()}
    assert_holds(tmp_path / "a.pt", arrays | {"pairs": np.float32([[0.5, 1, 6, -6]])})
    assert info(tmp_path / "a.pt")["tensors"]["unsigned"]["dtype"] == "quint8"


def test_an_exported_program(tmp_path):
    class Model(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.layer = torch.nn.Linear(3, 2)
            self.turned = torch.nn.Parameter(torch.tensor(SQUARE).T[1:])
            self.register_buffer("kept", torch.tensor([1, 2]), persistent=False)

        def forward(self, x):
            return self.layer(x) * self.kept + self.turned.sum()

    model, x = Model(), torch.ones(1, 3)
    torch.export.save(torch.export.export(model, (x,)), tmp_path / "a.pt2")
    arrays = {**model.state_dict(), "kept": model.kept, "sample_inputs.0.0": x}
    assert_holds(tmp_path / "a.pt2", arrays)


def test_a_distributed_checkpoint_is_put_together(tmp_path):
    script = """
        import sys, torch, torch.distributed as dist, torch.distributed.checkpoint as dcp
        from torch.distributed.tensor import Shard, distribute_tensor, init_device_mesh
        rank, meeting = int(sys.argv[1]), f"file://{sys.argv[2]}"
        dist.init_process_group("gloo", meeting, rank=rank, world_size=2)
        mesh, whole = init_device_mesh("cpu", (2,)), torch.arange(35.0).reshape(5, 7)
        cut = lambda tensor, axis: distribute_tensor(tensor, mesh, [Shard(axis)])
        model = {"rows": cut(whole, 0), "columns": cut(whole, 1), "short": cut(whole[:1], 0)}
        dcp.save({"model": model, "loss": whole[0, 3], "step": 7}, checkpoint_id="saved")
    """
    command = [sys.executable, "-c", textwrap.dedent(script)]
    ranks = [subprocess.Popen([*command, n, tmp_path / "meet"], cwd=tmp_path) for n in "01"]
    assert [rank.wait(120) for rank in ranks] == [0, 0]
    whole, path = np.arange(35, dtype="f4").reshape(5, 7), tmp_path / "saved"
    model = {"model.rows": whole, "model.columns": whole, "model.short": whole[:1]}
    assert_holds(path, {**model, "loss": whole[0, 3]})
    assert (info(path)["metadata"], info(path)["passed_over"]) == ({"step": "7"}, [])
    assert (
        values(path / "__1_0.distcp", "model.columns", "--slice", "1:, 3:5") == whole[1:, 3:5]
    ).all()
    (path / "__1_0.distcp").unlink()
    assert "__1_0.distcp: no such file" in failure(path, "model.rows")


@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
def test_plain_pickles(tmp_path, protocol):
    large = noise((40, 50))
    saved = {"x": large.T, "layers": [{"w": torch.tensor(large)[2:]}, torch.tensor([1, 2])]}
    with open(tmp_path / "a.pkl", "wb") as file:
        pickle.dump(saved, file, protocol)
        pickle.dump(SQUARE, file, protocol)
    arrays = {"x": large.T, "layers.0.w": large[2:], "layers.1": [1, 2], "a#2": SQUARE}
    assert_holds(tmp_path / "a.pkl", arrays)


def test_a_pickle_runs_nothing(tmp_path):
    class Trap:
        def __reduce__(self):
            return open, (str(tmp_path / "made"), "w")

    (tmp_path / "a.pkl").write_bytes(pickle.dumps({"trap": Trap(), "x": SQUARE}))
    assert_holds(tmp_path / "a.pkl", {"x": SQUARE})
    assert not (tmp_path / "made").exists()


def test_numpy_objects(tmp_path):
    np.save(tmp_path / "a.npy", {"x": SQUARE, "deep": {"y": SQUARE[0]}, "loss": float("nan")})
    assert_holds(tmp_path / "a.npy", {"x": SQUARE, "deep.y": SQUARE[0]})
    assert b"loss" in run("check", tmp_path / "a.npy").stderr
    with open(tmp_path / "c.npy", "wb") as file:
        for saved in (
            SQUARE,
            {"losses": [*np.ones(2500, "f4"), np.float32("nan")]},
            SQUARE * np.nan,
        ):
            np.save(file, saved)
    done = run("check", tmp_path / "c.npy")
    assert (done.returncode, b"#3" in done.stdout, b"losses.2500" in done.stderr) == (1, True, True)
    ragged = np.array([SQUARE[0], SQUARE[0, :2]], object)
    np.savez_compressed(tmp_path / "b.npz", rows=ragged, words=np.array(["a", 1], object))
    assert_holds(tmp_path / "b.npz", {"rows.0": ragged[0], "rows.1": ragged[1]}, besides=["words"])
    assert "no array inside" in info(tmp_path / "b.npz")["tensors"]["words"]["unreadable"]
