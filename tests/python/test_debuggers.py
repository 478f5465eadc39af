"""Real gdb and lldb, on the programs in tests/debuggee."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[2]
PRINTED = {
    "owned": "Tensor([2, 3], float32, cpu, [[0, 1, 2], [3, NaN, 5]])",
    "reversed": "Tensor([2, 2], float32, cpu, [[NaN, 5], [1, 2]])",
    "borrowed": "Tensor([2, 3], float32, cpu, [[0, 1, 2], [3, NaN, 5]])",
    "dynamic": "Tensor([1, 2], int64, cpu, [[-7, -7]])",
    "deep": "Tensor([1, 1, 1, 1, 2], bfloat16, cpu, [[[[[1, 1]]]]])",
    "large": "Tensor([300, 400], float64, cpu, [[0, 0, 0, ..., 0, 0, 0], ..., [0, 299, 598, ...,",
    "whole": "Tensor([2, 3], float32, cpu, [[0, 1, 2], [3, 4, 5]])",
    "candle": "Tensor([2, 2], float16, cpu, [[1, 4], [2, 5]])",
}

pytestmark = pytest.mark.parametrize(
    "debugger",
    [
        pytest.param(
            name, marks=pytest.mark.skipif(not shutil.which(program), reason=f"needs {program}")
        )
        for name, program in [("gdb", "gdb"), ("lldb", "lldb-19")]
    ],
)


@pytest.fixture(scope="session")
def rust():
    target = ROOT / "target/debuggee"
    subprocess.run(
        ["cargo", "build", "--locked", "--quiet", "--target-dir", target],
        cwd=ROOT / "tests/debuggee",
        check=True,
    )
    return str(target / "debug/debuggee")


def plain(folder, optimisation="-O0"):
    subprocess.run(
        ["c++", "-g", optimisation, ROOT / "tests/debuggee/plain.cpp", "-o", folder / "plain"],
        check=True,
    )
    return str(folder / "plain")


def command(debugger, program, lines, batch=True, core=None):
    if debugger == "gdb":
        start = [] if core else ["break pause_here", "run"]
        flags, each = ["-nx", "-q", program, *([core] if core else [])], "-ex"
    else:
        start = [] if core else ["settings set target.disable-aslr false", "b pause_here", "run"]
        flags, each = ["-x", program, *(["--core", core] if core else [])], "-o"
    words = [word for line in [*start, "up", *lines] for word in (each, line)]
    return ["tensor-tui", debugger, *flags, *(["--batch"] if batch else []), *words]


def test_print_shows_tensors_live_and_in_a_core_file(debugger, rust, scene):
    lines = [f"print {name}" for name in PRINTED]
    scene.run(
        [
            "gdb",
            "-nx",
            "--batch",
            "-ex",
            "break pause_here",
            "-ex",
            "run",
            "-ex",
            "gcore core",
            rust,
        ]
    )
    for core in (None, "core"):
        ran = scene.run(command(debugger, rust, lines, core=core))
        printed = [line for line in ran.stdout.splitlines() if "Tensor([" in line]
        assert len(printed) == len(PRINTED), ran.stdout + ran.stderr
        for line, expected in zip(printed, PRINTED.values(), strict=True):
            assert expected in line


def explore(terminal, debugger, cases):
    for typed, shown in cases:
        terminal.shows(f"({debugger})").press(f"tensor {typed}\n")
        terminal.shows("continue")
        assert "MainThread" not in terminal.text()
        assert f"pid {terminal.process.pid} " not in terminal.text()
        terminal.press("G$").shows(shown).press("q")


def test_the_explorer_opens_on_rust_values_and_returns_to_the_prompt(debugger, rust, scene):
    terminal = scene.terminal(command(debugger, rust, [], batch=False)).shows(
        "let slice" if debugger == "lldb" else "pause_here();"
    )
    cases = [
        ("large", "large[299, 399] = 119301.0"),
        ("candle", "candle[1, 1] = 5.0"),
        ("slice", "slice[2] = 4"),
        ("vector --shape 2x-1", "vector[1, 1] = 4"),
    ]
    explore(terminal, debugger, cases)
    terminal.shows(f"({debugger})").press("print whole\n").shows(PRINTED["whole"])


def test_pointers_arrays_and_vectors_of_c_and_cpp(debugger, scene):
    terminal = scene.terminal(command(debugger, plain(scene.folder), [], batch=False)).shows(
        "pause_here();"
    )
    cases = [
        ("grid", "grid[1, 2] = 6.0"),
        ("pointer --shape 3,2", "pointer[2, 1] = 6.0"),
        ("vector", "vector[2] = 9"),
    ]
    explore(terminal, debugger, [*cases, ("opaque --dtype BF16 --shape 2", "opaque[1] = 1.0")])


@pytest.fixture(scope="session")
def holders(tmp_path_factory):
    if not all(Path("/usr/include", name).exists() for name in ("eigen3", "dlpack")):
        pytest.skip("needs the headers of Eigen and DLPack")
    program = tmp_path_factory.mktemp("holders") / "holders"
    flags = ["-g", "-std=c++20", "-I/usr/include/eigen3", "-o", program]
    subprocess.run(["c++", *flags, ROOT / "tests/debuggee/holders.cpp"], check=True)
    return str(program)


def test_the_types_of_cpp_libraries(debugger, holders, scene):
    cases = {
        "span, fixed": [[0, 1, 2, 3, 4], [2, 3]],
        "owned freed --shape N": [[7, 8], [0, 0]],
        "map, matrix, alias": [np.arange(12).reshape(3, 4).T] * 3,
        "small; corner; spaced": [[[0, 4, 8], [1, 5, 9]], [[6, 10], [7, 11]], [[0], [3], [6], [9]]],
        "block, row, mirror": [[[5, 9], [6, 10]], [[1, 5, 9]], [[5, 6], [9, 10]]],
        "packed, turned": [[[1, 2, 3], [4, 5, 6]], [[0, 4, 8], [1, 5, 9]]],
        "C.data+1 --shape (M-1, columns) --strides C.ld,1": [[[1, 2], [5, 6]]],
    }
    terminal = scene.terminal(command(debugger, holders, [], batch=False), TERM="dumb")
    terminal.shows("pause_here();")
    for number, (typed, arrays) in enumerate(cases.items()):
        terminal.press(f"tensor {typed}\n")
        names = typed.partition(" --")[0].replace(",", " ").replace(";", " ").split()
        terminal.shows(f"{names[0]}>")
        for name, array in zip(names, arrays, strict=True):
            tag = f"{number}{name}"
            terminal.press(f"t {name}\nd {tag}\n").shows(f"{tag}_1.npy")
            assert np.array_equal(np.load(scene.folder / f"{tag}_1.npy"), array), name
        terminal.press("b\n")


def test_a_strided_matrix_against_raw_binary_and_a_slice(debugger, holders, scene):
    np.float32([[0, 1], [4, 5], [8, 99]]).tofile(scene.folder / "ref.bin")
    terminal = scene.terminal(command(debugger, holders, [], batch=False)).shows("pause_here();")
    terminal.press("tensor C.data --shape M,N --strides C.ld,1 --against ref.bin\n")
    terminal.shows("C.data[2, 1] = 9.0").shows("against ref.bin").press("q")
    terminal.shows(f"({debugger})").press("tensor matrix --slice N:,-1\n")
    assert "against" not in terminal.shows("= 10.0").text()


@pytest.mark.parametrize(
    ("typed", "optimisation", "message"),
    [
        ("pointer", "-O0", "give one with --shape"),
        ("opaque --shape 2", "-O0", "name their type with --dtype"),
        ("vector --shape 4", "-O0", "does not fit its 3 values"),
        ("nested", "-O0", "name one of its items"),
        ("rows --dtype float32", "-O0", "name one of its items"),
        ("unknown", "-O0", "the layout of Unknown is not known"),
        ("(float*)8 --shape 2", "-O0", "0x8"),
        ("pointer --shap 2", "-O0", "--shap is no flag; did you mean --shape?"),
        ("pointer --shape 2,rowz", "-O0", "--shape 2,rowz: "),
        ("pointer --shape grid[0][0]", "-O0", "is no integer"),
        ("pointer --shape 2,3 --strides 1", "-O0", "--strides [1] needs one number for each"),
        ("vector --shape 2 --strides 3", "-O0", "--strides [3] reaches outside its 3 values"),
        ("grid --slice 2,:", "-O0", "--slice 2,:: 2 is outside an axis of 2"),
        ("grid --against absent.npy", "-O0", "--against absent.npy: "),
        ("pointer --shape 2", "-O1", "optimised out"),
    ],
)
def test_what_cannot_be_shown_gets_a_clear_message(debugger, typed, optimisation, message, scene):
    ran = scene.run(command(debugger, plain(scene.folder, optimisation), [f"tensor {typed}"]))
    assert message in ran.stderr and "Traceback" not in ran.stderr, ran.stdout + ran.stderr


def test_the_setup_lines_load_the_scripts(debugger, scene):
    lines = scene.run(["tensor-tui", "debugger-setup"]).stdout.splitlines()
    line = lines[lines.index(f"# ~/.{debugger}init") + 1]
    program, flag = ("gdb", "-ex") if debugger == "gdb" else ("lldb-19", "-o")
    assert (
        "Explore a tensor"
        in scene.run([program, "--batch", flag, line, flag, "help tensor"]).stdout
    )
