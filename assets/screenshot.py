"""Photograph the explorer for the README.

Needs a release build, `pip install numpy pyte pillow torch` and the DejaVu Sans Mono font.
"""

import fcntl
import os
import select
import struct
import subprocess
import sys
import tempfile
import termios
from pathlib import Path

import numpy as np
import pyte
from PIL import Image, ImageDraw, ImageFont

ASSETS = Path(__file__).resolve().parent
BINARY = ASSETS.parent / "target/release/tensor-tui"
PACKAGE = ASSETS.parent / "crates/tui/python"
COLUMNS, ROWS = 110, 30
CELL_WIDTH, CELL_HEIGHT, MARGIN = 12, 24, 12
INK, PAPER = "d4d6da", "14161a"
# The share of a cell's height, from the top, at which each block starts and ends.
BLOCKS = {"▀": (0.0, 0.5), "▄": (0.5, 1.0), "█": (0.0, 1.0)} | {
    block: (1 - eighths / 8, 1.0) for eighths, block in enumerate("▁▂▃▄▅▆▇", 1)
}

TRAINING = """
import numpy as np
import tensor_tui as tt

random = np.random.default_rng(0)
for step in range(100):
    hidden = random.normal(size=(24, 16)).astype(np.float32)
    hidden[5] *= step != 41
    with np.errstate(invalid="ignore"):
        normed = hidden / hidden.std(axis=-1, keepdims=True)
    tt.breakpoint(normed=normed, hidden=hidden, tag="norm", when="abnormal")
"""


def capture(command: list[str], keys: str, folder: Path) -> pyte.Screen:
    """The screen after each key has been answered."""
    screen = pyte.Screen(COLUMNS, ROWS)
    stream = pyte.ByteStream(screen)
    ours, theirs = os.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("HHHH", ROWS, COLUMNS, 0, 0))
    env = {
        "TERM": "xterm-256color",
        "COLORTERM": "truecolor",
        "PATH": str(BINARY.parent),
        "PYTHONPATH": str(PACKAGE),
    }
    with subprocess.Popen(
        command,
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
        cwd=folder,
        env=env,
        start_new_session=True,
        preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
    ):
        select.select([ours], [], [])
        for key in [*keys, "q"]:
            while select.select([ours], [], [], 1.0)[0]:
                stream.feed(os.read(ours, 1 << 16))
            os.write(ours, key.encode())
    return screen


def save_attention(path: Path, is_masked: bool) -> None:
    positions = np.arange(32)
    distance = positions[:, None] - positions
    scores = np.random.default_rng(1).normal(size=(4, 32, 32)) - np.abs(distance) / 5
    powers = np.exp(np.where(is_masked & (distance < 0), -np.inf, scores))
    path.parent.mkdir()
    np.save(path, (powers / powers.sum(-1, keepdims=True)).astype(np.float32))


def render(screen: pyte.Screen) -> Image.Image:
    fonts = [ImageFont.truetype(f"DejaVuSansMono{weight}.ttf", 20) for weight in ("", "-Bold")]
    size = (COLUMNS * CELL_WIDTH + 2 * MARGIN, ROWS * CELL_HEIGHT + 2 * MARGIN)
    image = Image.new("RGB", size, f"#{PAPER}")
    draw = ImageDraw.Draw(image)
    for row in range(ROWS):
        for column in range(COLUMNS):
            cell = screen.buffer[row][column]
            ink = "#" + cell.fg.replace("default", INK)
            paper = "#" + cell.bg.replace("default", PAPER)
            left, top = MARGIN + column * CELL_WIDTH, MARGIN + row * CELL_HEIGHT
            right = left + CELL_WIDTH - 1
            draw.rectangle((left, top, right, top + CELL_HEIGHT - 1), paper)
            if cell.data in BLOCKS:
                start, end = (top + share * CELL_HEIGHT for share in BLOCKS[cell.data])
                draw.rectangle((left, start, right, end - 1), ink)
            else:
                draw.text((left, top), cell.data, ink, fonts[cell.bold])
    return image


def main(folder: Path) -> None:
    save_attention(folder / "reference/attention.npy", is_masked=True)
    save_attention(folder / "port/attention.npy", is_masked=False)
    (folder / "train.py").write_text(TRAINING)
    diverge = [sys.executable, str(PACKAGE.parent / "examples/diverge.py"), "run"]
    subprocess.run(diverge, cwd=folder, env={"PYTHONPATH": str(PACKAGE)}, check=True)
    for name, command, keys in [
        ("training", [str(BINARY), "run"], "TT"),
        ("explorer", [str(BINARY), "demo"], "n"),
        ("comparison", [str(BINARY), "port", "--against", "reference"], "mV"),
        ("breakpoint", [sys.executable, "-c", "import runpy; runpy.run_path('train.py')"], ""),
    ]:
        picture = render(capture(command, keys, folder))
        picture.quantize(256).save(ASSETS / f"{name}.png", optimize=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
