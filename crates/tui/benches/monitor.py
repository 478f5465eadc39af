"""Times a training step with and without `monitor`. See docs/performance.md."""

import contextlib
import statistics
import tempfile
import time

import tensor_tui as tt
import torch
from torch import nn
from watch import convolutions, transformer

ROUNDS = 21
#: So that each round holds one step at which the weights and the gradients are sampled.
STEPS = 10


def seconds(
    model: nn.Module,
    inputs: torch.Tensor,
    targets: torch.Tensor,
    optimizer: torch.optim.Optimizer,
    folder: str | None,
) -> float:
    with tt.monitor(model, optimizer, folder) if folder else contextlib.nullcontext() as monitor:
        start = time.perf_counter()
        for _ in range(STEPS):
            optimizer.zero_grad()
            loss = nn.functional.cross_entropy(model(inputs).flatten(0, -2), targets.flatten())
            loss.backward()  # type: ignore[no-untyped-call]
            if monitor:
                monitor.log(loss=loss)
            optimizer.step()
        return (time.perf_counter() - start) / STEPS


def main() -> None:
    torch.manual_seed(0)
    jobs = {
        "transformer, width 64, 2 layers, 128 tokens": transformer(64, 2, 4, 32),
        "transformer, width 192, 4 layers, 384 tokens": transformer(192, 4, 4, 96),
        "transformer, width 256, 4 layers, 512 tokens": transformer(256, 4, 4, 128),
        "4 convolutions with batch norm, 16 images": convolutions(),
    }
    print("| AdamW step | plain | `monitor` |\n|---|--:|--:|")
    for name, job in jobs.items():
        optimizer = torch.optim.AdamW(job[0].parameters(), 1e-4)
        with tempfile.TemporaryDirectory() as folder:
            rounds = [
                [seconds(*job, optimizer, where) for where in (None, f"{folder}/{nth}")]
                for nth in range(ROUNDS)
            ]
        plain = statistics.median(times[0] for times in rounds)
        print(
            f"| {name} | {plain * 1e3:.0f} ms | {statistics.median(b / a for a, b in rounds):.2f} |"
        )


if __name__ == "__main__":
    main()
