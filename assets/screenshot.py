"""Photograph the explorer for the README.

Needs a release build, `pip install pyte pillow` and the DejaVu Sans Mono font.
"""

import fcntl
import os
import select
import struct
import subprocess
import termios
from pathlib import Path

import pyte
from PIL import Image, ImageDraw, ImageFont

ASSETS = Path(__file__).resolve().parent
BINARY = ASSETS.parent / "target/release/tensor-tui"
COLUMNS, ROWS = 110, 30
CELL_WIDTH, CELL_HEIGHT, MARGIN = 12, 24, 12
INK, PAPER = "d4d6da", "14161a"
# The share of a cell's height, from the top, at which each block starts and ends.
BLOCKS = {"▀": (0.0, 0.5), "▄": (0.5, 1.0), "█": (0.0, 1.0)} | {
    block: (1 - eighths / 8, 1.0) for eighths, block in enumerate("▁▂▃▄▅▆▇", 1)
}


def capture(keys: str) -> pyte.Screen:
    """The demo's screen after each key has been answered."""
    screen = pyte.Screen(COLUMNS, ROWS)
    stream = pyte.ByteStream(screen)
    ours, theirs = os.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("HHHH", ROWS, COLUMNS, 0, 0))
    env = {"TERM": "xterm-256color", "COLORTERM": "truecolor"}
    with subprocess.Popen([BINARY, "demo"], stdin=theirs, stdout=theirs, env=env):
        for key in [*keys, "q"]:
            while select.select([ours], [], [], 0.5)[0]:
                stream.feed(os.read(ours, 1 << 16))
            os.write(ours, key.encode())
    return screen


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


if __name__ == "__main__":
    render(capture("n")).quantize(256).save(ASSETS / "explorer.png", optimize=True)
