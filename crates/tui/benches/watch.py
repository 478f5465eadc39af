"""Times a training step under `watch` and under `detect_anomaly`. See docs/performance.md."""

import contextlib
import statistics
import time
import warnings
from collections.abc import Callable
from typing import Any

import tensor_tui as tt
import torch
from torch import nn

ROUNDS = 15
VOCABULARY = 1000

Step = Callable[[], None]
#: A model, its inputs and its targets.
Job = tuple[nn.Module, torch.Tensor, torch.Tensor]


def training_step(model: nn.Module, inputs: torch.Tensor, targets: torch.Tensor) -> Step:
    optimizer = torch.optim.AdamW(model.parameters(), 1e-4)

    def step() -> None:
        optimizer.zero_grad()
        loss = nn.functional.cross_entropy(model(inputs).flatten(0, -2), targets.flatten())
        loss.backward()  # type: ignore[no-untyped-call]
        optimizer.step()
        loss.item()

    return step


def transformer(width: int, layers: int, batch: int, length: int) -> Job:
    layer = nn.TransformerEncoderLayer(width, 4, 4 * width, dropout=0.0, batch_first=True)
    encoder = nn.TransformerEncoder(layer, layers)
    model = nn.Sequential(nn.Embedding(VOCABULARY, width), encoder, nn.Linear(width, VOCABULARY))
    tokens = torch.randint(VOCABULARY, (batch, length))
    return model, tokens, tokens


def convolutions() -> Job:
    layers: list[nn.Module] = []
    for channels in (3, 64, 64, 64):
        layers += [nn.Conv2d(channels, 64, 3, padding=1), nn.BatchNorm2d(64), nn.ReLU()]
    model = nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(64, 10))
    return model, torch.randn(16, 3, 32, 32), torch.randint(10, (16,))


def seconds(step: Step, block: Callable[[], Any]) -> float:
    with block():
        # A watch learns the optimizer's state in its first step.
        step()
        start = time.perf_counter()
        step()
        return time.perf_counter() - start


def main() -> None:
    warnings.filterwarnings("ignore", "Anomaly Detection")
    torch.manual_seed(0)
    jobs = {
        "transformer, width 64, 2 layers, 128 tokens": transformer(64, 2, 4, 32),
        "transformer, width 256, 4 layers, 1,024 tokens": transformer(256, 4, 8, 128),
        "transformer, width 512, 4 layers, 512 tokens": transformer(512, 4, 4, 128),
        "4 convolutions with batch norm, 16 images": convolutions(),
    }
    blocks: list[Callable[[], Any]] = [contextlib.nullcontext, tt.watch]
    blocks.append(torch.autograd.detect_anomaly)
    print("| AdamW step | plain | `watch` | `detect_anomaly` |\n|---|--:|--:|--:|")
    for name, job in jobs.items():
        step = training_step(*job)
        rounds = [[seconds(step, block) for block in blocks] for _ in range(ROUNDS)]
        plain = statistics.median(times[0] for times in rounds)
        ratios = [statistics.median(times[nth] / times[0] for times in rounds) for nth in (1, 2)]
        print(f"| {name} | {plain * 1e3:.0f} ms | {ratios[0]:.2f} | {ratios[1]:.2f} |")


if __name__ == "__main__":
    main()
