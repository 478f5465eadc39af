import json
import signal
import sys

import numpy as np

LOOP = """
import numpy as np
for step in range(1, 6):
    x = np.full((2, 3), step, "float32")
    x[1, 2] = np.nan if step >= 4 else 0
    tt.breakpoint(x, twice=2 * x.T, tag="loop")
"""


def test_the_explorer_opens_on_the_programs_terminal_and_steers_it(scene):
    terminal = scene.terminal(scene.script(LOOP))
    terminal.shows("loop  visit 1").shows("x[0, 0] = 1.0").press("c").shows("x[0, 0] = 2.0")
    terminal.press("u").shows("loop  visit 4").shows("x[1, 2] = NaN").shows("hit 1 of 1")
    terminal.press("D\r").shows("wrote").press("s").shows("the program finished").ends_restored()
    assert np.isnan(np.load(scene.folder / "loop.x_4.npy")[1, 2])


def test_a_check_that_computes_is_left_to_the_viewer(scene):
    terminal = scene.terminal(
        scene.script("""
        import numpy as np
        for step in range(1, 9):
            x = np.array([290.0, 290.0 - 20 * step])
            tt.breakpoint(x, tag="loop", when="abs(x - 290) > 50" if step <= 3 else True)
    """)
    )
    terminal.shows("loop  visit 3").shows("x[1] = 230.0").shows("hit 1 of 1")
    terminal.press("/\x15sqrt(x) < 13.5\ru").shows("loop  visit 6").shows("x[1] = 170.0")
    terminal.press("s").shows("the program finished").ends_restored()


def test_a_function_marks_its_hits_in_a_torch_tensor_from_pdb(scene):
    terminal = scene.terminal(
        scene.script("""
        import pdb, torch
        w = torch.arange(12.0).reshape(3, 4).bfloat16().requires_grad_().T
        pdb.set_trace()
    """)
    )
    terminal.shows("(Pdb)").press("tt.breakpoint(w=w, when=lambda t: t > 9)\n")
    terminal.shows("bfloat16 [4, 3]").shows("w[2, 2] = 10.0").shows("hit 1 of 2").press("c")
    terminal.shows("(Pdb)").press("c\n").shows("the program finished").ends_restored()


def test_a_killed_viewer_releases_the_program(scene):
    program = scene.terminal(
        scene.script("import numpy; tt.breakpoint(x=[1, 2])"), TENSOR_TUI="wait"
    )
    program.shows("To look, run: tensor-tui attach")
    scene.terminal(["tensor-tui", "attach"]).shows("x[0] = 1").process.send_signal(signal.SIGKILL)
    program.shows("the program finished").ends_restored()
    assert not list((scene.folder / "sockets").iterdir())


def test_the_line_prompt(scene):
    ran = scene.run(
        scene.script(LOOP), "b\nb\nb\n1\nwhat\np\nt twice\nd\nmine\ns\n", TENSOR_TUI="prompt"
    )
    for text in ("[ 4.  4. nan]", "not a position", "[1, 2] = nan", "mine_1.npy"):
        assert text in ran.stderr
    assert "visit 5" not in ran.stderr and np.load(scene.folder / "mine_1.npy").shape == (3, 2)


def test_it_never_waits_unattended(scene):
    program = scene.script(LOOP)
    assert scene.run(program, CI="true").stderr.count("not stopping under CI") == 5
    assert scene.run(program, TENSOR_TUI_TIMEOUT="10ms").stderr.count("paused at") == 1
    for variables in (
        {"TENSOR_TUI": "off"},
        {"TENSOR_TUI_TAGS": "other*"},
        {"RANK": "1", "TENSOR_TUI_RANKS": "0,2-3"},
    ):
        ran = scene.run(program, **variables)
        assert (ran.stdout, ran.stderr) == ("the program finished\n", "")


def test_mistakes_never_raise_in_the_program(scene):
    ran = scene.run(
        scene.script("""
        import numpy
        for _ in range(2):
            tt.breakpoint(x=[1.0], when="x >")
        tt.breakpoint(words=["a"], tag="text")
        tt.breakpoint(x=[float("nan")], when="x == nan")
    """),
        CI="true",
    )
    assert "nothing compares equal to NaN" in ran.stderr
    assert (
        ran.returncode == 0
        and ran.stderr.count("expected a name or a number") == 1
        and "not supported" in ran.stderr
    )


def test_dumps_keep_their_order_and_dtype_and_never_replace_a_file(scene):
    (scene.folder / "b_1.npy").write_text("mine")
    program = scene.script("""
        import torch
        tt.dump(torch.tensor([1.5]).to(torch.float8_e4m3fn), "b")
        tt.dump(torch.ones(2), "../a")
    """)
    for _ in range(2):
        assert scene.run(program).returncode == 0
    for folder in (".", "previous-1"):
        listed = json.loads(scene.run(["tensor-tui", "info", folder, "--json"]).stdout)["tensors"]
        assert [(each["name"], each["dtype"]) for each in listed[:2]] == [
            ("b_1-2", "float8_e4m3fn"),
            ("a_1", "float32"),
        ]
    assert (scene.folder / "b_1.npy").read_text() == "mine"


def test_it_imports_no_framework(scene):
    code = "import sys, tensor_tui; assert not {'numpy', 'torch', 'jax'} & set(sys.modules)"
    assert scene.run([sys.executable, "-c", code]).returncode == 0


def test_truth_values_decide_and_containers_are_opened(scene):
    program = scene.script("""
        import numpy as np
        x = np.array([1, np.nan])
        for step in range(3):
            tt.breakpoint(np.zeros(2), tag=f"step{step}", when=np.int8(step) == 1)
        tt.breakpoint(x, when=np.isnan(x))
        tt.breakpoint(None, batch={"ids": [1, 2], "past": [(x[:1], x)]}, when="nan")
    """)
    lines = scene.run(program, CI="true").stderr.splitlines()
    expected = ['"step1"', "first x[1]", "first batch.past.0.1[1]"]
    assert all(text in line for text, line in zip(expected, lines, strict=True)), lines
