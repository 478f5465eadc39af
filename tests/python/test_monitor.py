import copy
import json
import math
import re
import subprocess
import textwrap
from collections import OrderedDict
from pathlib import Path

import numpy as np
import pytest
import tensor_tui as tt
import torch
from tensor_tui._monitor import figures
from torch import nn
from torch.utils.checkpoint import checkpoint

ROOT = Path(__file__).parents[2]
LOOP = """
import torch
model = torch.nn.Sequential(torch.nn.Linear(4, 4), torch.nn.Tanh())
optimizer = torch.optim.Adam(model.parameters())
with tt.monitor(model, optimizer, "run") as monitor:
    for step in range(STEPS):
        model(torch.ones(2, 4)).sum().backward()
        monitor.log(loss=1.0)
        optimizer.step()
"""


def command(*arguments):
    ran = subprocess.run(["tensor-tui", *map(str, arguments), "--json"], capture_output=True)
    assert ran.returncode < 2, ran.stderr
    return json.loads(ran.stdout)


def values(folder, name):
    return command("print", folder, "-t", name, "--full")


def small():
    torch.manual_seed(0)
    layers = OrderedDict(a=nn.Linear(8, 8), relu=nn.ReLU(inplace=True), drop=nn.Dropout(0.1))
    model = nn.Sequential(layers | {"b": nn.Linear(8, 1)})
    return model, torch.optim.Adam(model.parameters())


def train(model, optimizer, steps, monitor=None, batch=lambda step: torch.randn(16, 8)):
    for step in range(steps):
        loss = model(batch(step)).square().mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        if monitor:
            monitor.log(loss=loss, step=step)
    return loss.item()


@pytest.mark.parametrize("dtype", [torch.float64, torch.float32, torch.float16, torch.bfloat16])
@pytest.mark.parametrize("special", [None, math.nan, math.inf, -math.inf])
def test_figures_agree_with_plain_arithmetic(dtype, special):
    tensor = (torch.randn(40, 30, generator=torch.manual_seed(1)) * 1e4).to(dtype).T
    if special:
        tensor[3, 4:6] = special
    finite = tensor.double()[tensor.isfinite()]
    largest = special if special and not special < 0 else finite.abs().max().item()
    expected = (largest, finite.square().mean().sqrt().item(), 2 if special else 0)
    for given in (tensor, tensor.double().numpy()):
        assert figures.of_any(given) == pytest.approx(expected, rel=1e-4, nan_ok=True)


def test_it_changes_no_result_and_leaves_no_hook(tmp_path):
    plain = train(*small(), 12)
    model, optimizer = small()
    with tt.monitor(model, optimizer, tmp_path) as monitor:
        assert train(model, optimizer, 12, monitor) == plain
        assert not any(module._forward_hooks for module in copy.deepcopy(model).modules())
        monitor.log(text="no number")
    assert not any(module._forward_hooks or module._forward_pre_hooks for module in model.modules())
    # They were logged after `optimizer.step()`.
    assert values(tmp_path, "step") == list(range(12))
    assert command("info", tmp_path, "-t", "activations.max")["tensors"][0]["shape"] == [6, 12]
    assert values(tmp_path, "loss")[-1] == pytest.approx(plain)


def test_an_evaluation_is_neither_measured_nor_taken_off_its_fused_path(tmp_path):
    layer = nn.TransformerEncoderLayer(16, 2, 32, batch_first=True)
    model, x = nn.Sequential(layer).eval(), torch.randn(2, 5, 16)
    optimizer = torch.optim.SGD(model.parameters(), 0.0)
    with torch.no_grad():
        plain = model(1e3 * x)
    with tt.monitor(model, optimizer, tmp_path):
        with torch.no_grad():
            assert torch.equal(model(1e3 * x), plain)
        checkpoint(model, x, use_reentrant=False).sum().backward()
        optimizer.step()
    assert values(tmp_path, "activations.max")[0] == [pytest.approx(x.abs().max().item())]


def test_a_nan_that_ends_the_loop_is_named_and_its_batch_kept(tmp_path):
    model, optimizer = small()
    buffer = torch.ones(16, 8)
    with tt.monitor(model, optimizer, tmp_path):
        train(model, optimizer, 5, batch=lambda step: buffer.fill_(step))
        model(buffer.fill_(math.nan))
    onset = command("check", tmp_path)["onset"]
    assert (onset["tensor"], onset["step"], onset["rule"]) == ("input", 5, "non-finite")
    assert np.isnan(np.load(onset["batch"])).all()
    assert (np.load(tmp_path / "batch-4.input.npy") == 4).all()


def test_a_nan_born_in_backward_is_found_between_samples(tmp_path):
    model, optimizer = small()
    with tt.monitor(model, optimizer, tmp_path, max_bytes=0):
        train(model, optimizer, 13)
        model.a.weight.register_hook(lambda gradient: gradient * math.nan)
        train(model, optimizer, 3)
    onset = command("check", tmp_path)["onset"]
    assert (onset["tensor"], onset["step"], onset["batch"]) == ("a.weight", 13, None)


def test_a_job_resumed_from_a_checkpoint_replaces_the_steps_after_it(tmp_path):
    model, optimizer = small()
    with tt.monitor(model, optimizer, tmp_path) as monitor:
        train(model, optimizer, 4, monitor)
        saved = copy.deepcopy((model.state_dict(), optimizer.state_dict()))
        train(model, optimizer, 5, monitor, lambda step: torch.full((2, 8), math.nan))
    model.load_state_dict(saved[0])
    optimizer.load_state_dict(saved[1])
    with tt.monitor(model, optimizer, tmp_path) as monitor:
        train(model, optimizer, 2, monitor)
    assert values(tmp_path, "step") == [0, 1, 2, 3, 0, 1]
    assert command("check", tmp_path)["onset"] is None


def test_a_full_disk_ends_only_the_monitor_and_the_next_job_carries_on(scene):
    limit = "import resource\nresource.setrlimit(resource.RLIMIT_FSIZE, (2011, 2011))\n"
    ran = scene.run(scene.script(limit + LOOP.replace("STEPS", "100")), RANK="1")
    assert ran.stdout == "the program finished\n"
    assert ran.stderr.count("the monitor has stopped") == 1
    before = len(values(scene.folder / "run", "rank-1/activations.max")[0])
    assert "carries on" in scene.run(scene.script(LOOP.replace("STEPS", "5")), RANK="1").stderr
    assert len(values(scene.folder / "run", "rank-1/activations.max")[0]) == before + 5


def test_it_survives_being_killed(scene):
    kill = """\
        if os.path.getsize("run/monitor.bin") > 9000:
            os.kill(os.getpid(), 9)
"""
    ran = scene.run(scene.script("import os\n" + LOOP.replace("STEPS", "10**6") + kill))
    assert ran.returncode == -9
    assert len(values(scene.folder / "run", "loss")) > 40


def test_breakpoints_append_figures_by_visit(scene):
    program = """
        import numpy
        for step in range(1, 4):
            tt.breakpoint(u=numpy.full(4, -step), v=[0.0], tag="solve", when="abnormal")
    """
    for _ in range(2):
        ran = scene.run(scene.script(program), TENSOR_TUI="monitor", TENSOR_TUI_DIR="run")
        assert ran.returncode == 0
    assert values(scene.folder / "run", "breakpoints.max") == [[1, 2, 3] * 2, [0] * 6]


def test_breakpoints_that_only_monitor_leave_the_timeout_of_collectives(scene):
    program = """
        import torch.distributed as dist
        dist.init_process_group("gloo", store=dist.HashStore(), rank=0, world_size=1)
        dist.distributed_c10d.set_timeout = lambda *_: print("the timeout was set")
        tt.breakpoint(x=[1.0])
    """
    ran = scene.run(scene.script(program), TENSOR_TUI="monitor", GLOO_SOCKET_IFNAME="lo")
    assert ran.stdout == "the program finished\n", ran.stderr


def test_the_manuals_run_diverges_as_it_says_and_numpy_reads_it(scene):
    manual = (ROOT / "docs/training.md").read_text()
    example = (ROOT / "crates/tui/examples/diverge.py").read_text().split("if __name__")[0]
    reading = re.findall(r"```python\n(.*?)```", manual, re.S)[-1]
    code = f"{example}\ntrain('run', False)\n{reading}\nprint(len(loss), loss[0] > 5)"
    assert scene.run(scene.script(textwrap.dedent(code))).stdout.startswith("400 True")
    onset = command("check", scene.folder / "run")["onset"]
    assert onset["tensor"] == "h.1.attn.qkv" and 230 <= onset["step"] <= 255


def test_a_closure_belongs_to_the_step_that_calls_it(tmp_path):
    model, optimizer = small()
    with tt.monitor(model, optimizer, tmp_path) as monitor:
        for step in range(60):

            def closure(scale=1000 if step == 50 else 1):
                optimizer.zero_grad()
                loss = model(torch.randn(16, 8)).square().mean() * scale
                loss.backward()
                monitor.log(loss=loss)

            optimizer.step(closure)
    assert command("check", tmp_path)["onset"]["step"] == 50


@pytest.mark.parametrize("fused", [False, True])
@pytest.mark.parametrize("bad_steps", [3, 30])
def test_a_scaler_may_skip_a_few_steps_but_not_all(tmp_path, fused, bad_steps):
    model, _ = small()
    optimizer = torch.optim.AdamW(model.parameters(), fused=fused)
    scaler = torch.amp.GradScaler("cpu")
    with tt.monitor(model, optimizer, tmp_path):
        for step in range(80):
            output = model(torch.randn(16, 8))
            if 40 <= step < 40 + bad_steps:
                output = output + (output * 0).sqrt()
            optimizer.zero_grad()
            scaler.scale(output.square().mean()).backward()
            scaler.step(optimizer)
            scaler.update()
    onset = command("check", tmp_path).get("onset")
    assert (onset and onset["rule"]) == ("non-finite" if bad_steps == 30 else None)


def test_huge_finite_gradients_have_a_finite_norm(tmp_path):
    model, optimizer = small()
    with tt.monitor(model, optimizer, tmp_path):
        (model(torch.randn(16, 8)).sum() * 1e25).backward()
        optimizer.step()
    assert not command("check", tmp_path).get("onset")
