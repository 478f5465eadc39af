"""Trains a small language model that goes wrong slowly. docs/training.md walks through it.

Usage: python diverge.py FOLDER [--healthy]
"""

import argparse
import inspect
import sys

import tensor_tui as tt
import torch
from torch import nn

WIDTH, HEADS, LAYERS = 48, 4, 3
BATCH, LENGTH = 8, 32
STEPS, WARM_UP = 400, 50


class Attention(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.qkv, self.out = nn.Linear(WIDTH, 3 * WIDTH), nn.Linear(WIDTH, WIDTH)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        q, k, v = self.qkv(x).unflatten(-1, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        # Some kernels hold the scores in half precision, where they overflow at 65,504.
        scores = (q @ k.mT / q.shape[-1] ** 0.5).half().float()
        scores = scores + torch.full((LENGTH, LENGTH), -torch.inf).triu(1)
        mixed: torch.Tensor = self.out((scores.softmax(-1) @ v).transpose(1, 2).flatten(2))
        return mixed


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.ln1, self.attn, self.ln2 = nn.LayerNorm(WIDTH), Attention(), nn.LayerNorm(WIDTH)
        self.mlp = nn.Sequential(
            nn.Linear(WIDTH, 4 * WIDTH), nn.GELU(), nn.Linear(4 * WIDTH, WIDTH)
        )

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        x = x + self.attn(self.ln1(x))
        result: torch.Tensor = x + self.mlp(self.ln2(x))
        return result


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embed, self.position = nn.Embedding(256, WIDTH), nn.Embedding(LENGTH, WIDTH)
        self.h = nn.Sequential(*(Block() for _ in range(LAYERS)))
        self.ln, self.head = nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 256)

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        x = self.embed(tokens) + self.position(torch.arange(LENGTH))
        logits: torch.Tensor = self.head(self.ln(self.h(x)))
        return logits


def loss_of_batch(model: nn.Module, text: torch.Tensor) -> torch.Tensor:
    rows = text[torch.randint(len(text) - LENGTH, (BATCH, 1)) + torch.arange(LENGTH + 1)]
    return nn.functional.cross_entropy(model(rows[:, :-1]).flatten(0, 1), rows[:, 1:].flatten())


def some_text() -> torch.Tensor:
    """Any will do, so it is the source of one of Python's own modules."""
    return torch.tensor(list(inspect.getsource(argparse).encode()))


def train(folder: str, is_healthy: bool) -> None:
    torch.manual_seed(0)
    text, model = some_text(), Model()
    optimizer = torch.optim.AdamW(model.parameters())
    with tt.monitor(model, optimizer, folder) as monitor:
        for step in range(STEPS):
            optimizer.param_groups[0]["lr"] = 3e-3 * min(1, (step + 1) / WARM_UP)
            loss = loss_of_batch(model, text)
            optimizer.zero_grad()
            loss.backward()  # type: ignore[no-untyped-call]
            monitor.log(loss=loss)
            optimizer.step()
            if step >= 240 and not is_healthy:
                # The bug: a decay that begins late in the run has the wrong sign.
                model.get_parameter("h.1.attn.qkv.weight").data *= 1 + 0.05


if __name__ == "__main__":
    train(sys.argv[1], "--healthy" in sys.argv)
