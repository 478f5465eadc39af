"""`python -m tensor_tui`, as a user runs it."""

import json
import sys
import textwrap

import pytest

WATCH = [sys.executable, "-m", "tensor_tui"]

ATTENTION = """
import torch

class Attention(torch.nn.Module):
    def forward(self, q, k):
        scores = q @ k.T
        return scores.softmax(-1)

q = torch.ones(3, 4).half()
q[1, 2] = 500
Attention()(q, q * 2)
print("the program finished")
"""


def write(scene, name, code):
    path = scene.folder / name
    path.parent.mkdir(exist_ok=True)
    path.write_text(textwrap.dedent(code))
    return name


def findings_in(scene):
    report = json.loads((scene.folder / "report.json").read_text())
    assert report["schema"] == 1
    return report["findings"]


def test_the_stop_shows_the_source_and_a_key_goes_to_the_operands(scene):
    terminal = scene.terminal([*WATCH, write(scene, "train.py", ATTENTION)])
    terminal.shows("mm made +Inf").shows("scores = q @ k.T").shows("mm.result[1, 1] =")
    terminal.press("U").shows("mm.self[1, 2] = 500").press("U").shows("mm.mat2[2, 1] = 1000")
    terminal.press("c").shows("the program finished").ends_restored()


def test_the_report_has_the_finding_unless_its_line_is_ignored(scene):
    command = ["--report", "report.json", write(scene, "src/train.py", ATTENTION)]
    ran = scene.run([*WATCH, *command], TENSOR_TUI="off")
    assert (ran.returncode, ran.stdout) == (0, "the program finished\n")
    assert "mm made +Inf, at src/train.py:6" in ran.stderr
    assert findings_in(scene) == [
        {
            "file": str(scene.folder / "src/train.py"),
            "line": 6,
            "phase": "forward",
            "operation": "mm",
            "module": "Attention",
            "step": 0,
            "index": [1, 1],
            "cause": "a sum of 4 products exceeds float16: the factors reach 500 and 1000",
            "rank": None,
        }
    ]
    ran = scene.run([*WATCH, "--ignore", "train.py:6", *command], CI="1")
    assert "apart from any made at train.py:6" in ran.stderr
    assert findings_in(scene) == []


@pytest.mark.parametrize("start", [["src/main.py"], ["-m", "src.main"]])
@pytest.mark.parametrize("ending", ["sys.exit(3)", "1 / 0"])
def test_a_program_sees_what_python_would_give_it(scene, start, ending):
    code = f"""
        import os, pickle, sys
        class Own: pass
        print(__name__, __file__, os.path.abspath(sys.argv[0]), sys.argv[1:], sys.path[0])
        print(len(pickle.dumps(Own())), "numpy" in sys.modules, "torch" in sys.modules)
        {ending}
    """
    write(scene, "src/main.py", code)
    arguments = [*start, "--report", "x", "-m", "--", "-h"]
    plain, watched = (scene.run([*python, *arguments]) for python in ([sys.executable], WATCH))
    assert (watched.returncode, watched.stdout) == (plain.returncode, plain.stdout)
    assert "nothing was watched" in watched.stderr and "_diagnosis" not in watched.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "name a script"),
        (["absent.py"], "absent.py: no such file"),
        (["-m", "absent"], "No module named absent"),
        (["--ignore", "train.py", "train.py"], "is not like train.py:12"),
        (["--report", "train.py", "train.py"], "exists and is no report"),
    ],
)
def test_a_wrong_command_is_refused_and_overwrites_nothing(scene, arguments, message):
    write(scene, "train.py", "print('ran')")
    ran = scene.run([*WATCH, *arguments])
    assert ran.returncode != 0 and message in ran.stderr and not ran.stdout
    assert (scene.folder / "train.py").read_text() == "print('ran')"


def test_pytest_is_watched_and_its_capture_hides_nothing(scene):
    code = """
        import numpy as np
        def test_passes():
            np.log(np.zeros(2))
    """
    ran = scene.run([*WATCH, "-m", "pytest", "-q", write(scene, "test_it.py", code)], CI="1")
    assert ran.returncode == 0 and "test_it.py:4: log(0) is -Inf" in ran.stderr


SHARDED = """
import torch
from torch import distributed, nn
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.tensor.parallel import ColwiseParallel, RowwiseParallel, parallelize_module

class Middle(nn.Module):
    def forward(self, x):
        return x / (1 - distributed.get_rank())

distributed.init_process_group("gloo")
model = nn.Sequential(nn.Linear(4, 8), Middle(), nn.Linear(8, 4))
plan = {"0": ColwiseParallel(), "2": RowwiseParallel()}
parallelize_module(model, init_device_mesh("cpu", (2,)), plan)
model(torch.ones(3, 4)).sum().backward()
distributed.destroy_process_group()
"""


def test_the_ranks_of_torchrun_share_a_report(scene):
    launcher = [sys.executable, "-m", "torch.distributed.run", "--standalone"]
    launcher += ["--local-addr=127.0.0.1", "--nproc-per-node=2", "-m", "tensor_tui"]
    command = [*launcher, "--report", "report.json", write(scene, "train.py", SHARDED)]
    ran = scene.run(command, CI="1", GLOO_SOCKET_IFNAME="lo")
    assert ran.returncode == 0 and "not watched" not in ran.stderr, ran.stderr
    first = findings_in(scene)[0]
    assert (first["rank"], first["line"], first["module"]) == (1, 9, "1")


@pytest.mark.parametrize("method", ["spawn", "fork"])
def test_a_child_process_is_watched_too(scene, method):
    code = f"""
        import multiprocessing
        import numpy as np
        def work():
            np.sqrt(-np.ones(1))
        if __name__ == "__main__":
            child = multiprocessing.get_context("{method}").Process(target=work)
            child.start()
            child.join()
    """
    scene.run([*WATCH, "--report", "report.json", write(scene, "train.py", code)], CI="1")
    assert [each["cause"] for each in findings_in(scene)] == ["sqrt(-1) is NaN"]


def test_what_a_data_loaders_worker_makes_is_found_there(scene):
    code = """
        import torch
        class Samples(torch.utils.data.Dataset):
            def __len__(self):
                return 2
            def __getitem__(self, index):
                return torch.zeros(2) / (1 - index)
        for batch in torch.utils.data.DataLoader(Samples(), batch_size=2, num_workers=1):
            torch.nn.Linear(2, 2)(batch)
    """
    command = [*WATCH, "--report", "report.json", write(scene, "train.py", code)]
    assert "child processes" in scene.run(command, CI="1").stderr
    assert [each["line"] for each in findings_in(scene)] == [7, 9]
