"""The header, compiled by real compilers, with the programs in tests/c and the examples."""

import json
import os
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[2]
EXAMPLES, PROGRAMS = ROOT / "crates/tui/examples", ROOT / "tests/c"
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Werror", "-isystem/usr/include/eigen3"]
CPP_OF = {"gcc": "g++", "clang-19": "clang++-19"}
each_compiler = pytest.mark.parametrize("compiler", CPP_OF)
needs_headers = pytest.mark.skipif(
    not all(Path("/usr/include", name).exists() for name in ("eigen3", "dlpack")),
    reason="needs the headers of Eigen and DLPack",
)


@pytest.fixture(scope="session")
def build(tmp_path_factory):
    folder, built = tmp_path_factory.mktemp("c"), {}
    (folder / "tensor_tui.h").write_bytes(subprocess.check_output(["tensor-tui", "c-header"]))

    def build(compiler, *arguments):
        if not shutil.which(compiler):
            pytest.skip(f"needs {compiler}")
        if (key := (compiler, *arguments)) not in built:
            program = folder / f"program{len(built)}"
            command = [compiler, *STRICT, "-g", f"-I{folder}", *arguments, "-o", program]
            done = subprocess.run(command, capture_output=True, text=True)
            assert done.returncode == 0, done.stderr
            built[key] = str(program)
        return built[key]

    return build


@pytest.fixture
def harmless(build):
    return build("gcc", "-O2", "-pthread", PROGRAMS / "harmless.c")


def listed(folder):
    lines = (folder / "run.jsonl").read_text().splitlines()[1:]
    return [json.loads(line)["name"] for line in lines]


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


PRINTED = """\
[[8. 4. 0.]
 [9. 5. 1.]]
errno is kept: 1
[[1. 2.]
 [3. 4.]]
hits: 2
none: 0
found 5: [1, 3] [2, 0], copied: 1
close: 0
apart: 1
mistakes: -1 -1 -1
"""


@needs_headers
@each_compiler
@pytest.mark.parametrize("language", ["c99", "c++17"])
def test_every_macro_under_the_address_sanitizer(compiler, language, build, scene):
    driver, kind = (compiler, "c") if language == "c99" else (CPP_OF[compiler], "c++")
    flags = [
        f"-std={language}",
        "-fsanitize=address,undefined",
        "-fno-sanitize-recover",
        "-x",
        kind,
    ]
    program = build(driver, *flags, PROGRAMS / "calls.c", PROGRAMS / "other_unit.c")
    ran = scene.run([program], TENSOR_TUI="record")
    assert (ran.returncode, ran.stdout) == (0, PRINTED), ran.stderr
    for said in ["grid[1, 2] = NaN", "grid is not close to later", "negative", "pointer is null"]:
        assert said in ran.stderr
    stops = ["loop_8", "loop_9", "pair.grid_1_1", "pair.shape_1"]
    assert listed(scene.folder) == ["grid_1", "grid_2", *stops]


@needs_headers
@each_compiler
@pytest.mark.parametrize("language", ["c++17", "c++20"])
def test_cpp_deduces_dtypes_and_takes_lambdas(compiler, language, build, scene):
    program = build(CPP_OF[compiler], f"-std={language}", PROGRAMS / "deduced.cpp")
    ran = scene.run([program], TENSOR_TUI="record")
    assert ran.stdout == "3 from [1, 0]\n2\n2\n-1\n-1\n", ran.stderr
    assert "its dtype is not that of its pointer" in ran.stderr
    assert "reaches outside its container" in ran.stderr
    expected = {
        "vector": np.int16([1, 2, 3, 4, 5, 6]),
        "complex": np.complex64([1 + 2j]),
        "grid": np.float64([[1, 2, 3], [4, 5, 6]]),
        "owned": np.uint8([7, 8]),
        "matrix.rightCols_2": np.float32([[2, 3], [5, 6]]),
        "borrowed": np.float64([1, 2]),
        "loss": np.float32(0.5),
        "part": np.int16([1, 2]),
    }
    for name, array in expected.items():
        np.testing.assert_array_equal(
            np.load(scene.folder / f"all.{name}_1.npy"), array, strict=True
        )


@each_compiler
@pytest.mark.parametrize("flag", ["-fsanitize=thread", "-fopenmp"])
def test_threads_dump_their_tiles_at_once(compiler, flag, build, scene):
    # The thread sanitizer of these compilers cannot cope with fully random addresses.
    program = build(compiler, flag, "-O1", "-pthread", PROGRAMS / "harmless.c")
    ran = scene.run(["setarch", "-R", program, "threads"])
    assert (ran.returncode, ran.stderr) == (0, "")
    tiles = [np.load(scene.folder / f"tile_{visit}.npy") for visit in range(1, 21)]
    assert sorted(tile.sum() / tile.size for tile in tiles) == sorted([0, 1, 2, 3] * 5)


@each_compiler
def test_one_define_compiles_it_away(compiler, build, scene):
    for driver, source in [(compiler, "matmul.c"), (CPP_OF[compiler], "softmax.cpp")]:
        program = build(driver, "-DTENSOR_TUI_DISABLE", "-O1", EXAMPLES / source)
        assert not re.search("tt_detail|spawn|socket", scene.run(["nm", program]).stdout)
        assert scene.run([program]).stderr == ""


def test_the_scan_in_the_program_agrees_with_the_helper(build, scene):
    program = build("gcc", "-O3", "-ffast-math", "-pthread", PROGRAMS / "harmless.c")
    assert scene.run([program, "patterns"]).stdout == "the program finished\n"


def test_with_no_binary_it_says_so_once_and_a_clean_check_needs_none(harmless, scene):
    ran = scene.run([harmless, "stops"], PATH="/nowhere")
    assert (ran.stdout, ran.stderr.count("is not on the PATH")) == ("the program finished\n", 1)
    assert scene.run([harmless, "clean"], PATH="/nowhere").stderr == ""
    assert scene.run([harmless, "stops"], PATH="/nowhere", TENSOR_TUI="off").stderr == ""


def test_a_helper_that_fails_raises_no_sigpipe(harmless, scene):
    (scene.folder / "tensor-tui").symlink_to(shutil.which("false"))
    ran = scene.run([harmless, "stops"], PATH=str(scene.folder))
    assert (ran.returncode, ran.stderr.count("too old")) == (0, 1)


def test_forks_descriptors_and_wrong_pointers(harmless, scene):
    assert "children: 1, status: 0" in scene.run([harmless, "forks"]).stdout
    assert listed(scene.folder) == ["parent_1", "child_1", "parent_2"]
    lines = scene.run([harmless, "descriptors"]).stdout.splitlines()
    assert lines[:3] == ["the pipe has ended: 1", "after closing all: 0", "no handlers: 1"]
    ran = scene.run([harmless, "wrong_pointer"])
    assert "dumped: -1" in ran.stdout and "memory cannot be read" in ran.stderr


def test_the_monitor_sees_clean_visits(harmless, scene):
    scene.run([harmless, "clean"], TENSOR_TUI="monitor", TENSOR_TUI_DIR="run")
    assert "[3]" in scene.run(["tensor-tui", "info", "run"]).stdout.replace("1, ", "")


def test_the_wrong_edge_tile_is_found_on_a_terminal(build, scene):
    program = build("gcc", "-std=c99", EXAMPLES / "matmul.c")
    scene.run([program, "naive"], TENSOR_TUI="record", TENSOR_TUI_DIR="reference")
    ran = scene.run([program, "naive"], TENSOR_TUI_AGAINST="reference")
    assert "no divergence in 1 tensor" in ran.stderr
    np.load(scene.folder / "reference/product_1.npy").tofile(scene.folder / "good.bin")
    ran = scene.run([program], TENSOR_TUI_AGAINST="good.bin", CI="1")
    assert "600 of 15,000 values" in ran.stderr
    terminal = scene.terminal([program], TENSOR_TUI_AGAINST="reference")
    terminal.shows("[:, 144:150]").shows("matmul.c:").shows(f"pid {terminal.process.pid}")
    terminal.press("c").shows("the product is done").ends_restored()


def test_a_stop_and_a_dump_on_a_terminal(build, scene):
    terminal = scene.terminal([build("g++", "-std=c++17", EXAMPLES / "softmax.cpp")])
    terminal.shows("visit 4").shows("weights[4, 3] = NaN").press("D\r").shows("softmax.weights_4")
    terminal.press("s").shows("scores[4, 3] = 125").shows("the softmax is done").ends_restored()
    assert listed(scene.folder) == ["softmax.weights_4", "sums_1"]


def test_attach_by_the_programs_pid_and_the_line_prompt(harmless, scene):
    program = scene.terminal([harmless, "stops"], TENSOR_TUI="wait").shows("To look, run")
    viewer = scene.terminal(["tensor-tui", "attach", str(program.process.pid)])
    viewer.shows("bad[1] = NaN").press("s")
    program.shows("the program finished")
    ran = scene.run([harmless, "stops"], "p\ns\n", TENSOR_TUI="prompt")
    assert ran.stderr.count("hits of abnormal: 1") == 1


def test_other_threads_wait_to_print_and_a_kill_restores_the_terminal(harmless, scene):
    terminal = scene.terminal([harmless, "speaks"]).shows("bad[0]")
    (scene.folder / "speak").touch()
    until((scene.folder / "spoken").exists)
    assert "another thread" not in terminal.press("l").shows("bad[1]").text()
    terminal.press("c").shows("a word from another thread").ends_restored()

    terminal = scene.terminal(["sh", "-c", f"{harmless} stops; read line"]).shows("bad[1]")
    os.kill(int(re.search(r"pid (\d+)", terminal.text())[1]), signal.SIGKILL)
    terminal.becomes_restored()
