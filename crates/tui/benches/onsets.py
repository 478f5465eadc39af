"""Trains small models well and badly, and prints the onset that `check` finds in each run.

It is the evidence for the thresholds in `src/onset/`. It needs `tensor-tui` on the PATH.
"""

import json
import math
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import tensor_tui as tt
import torch
from torch import nn

sys.path.append(str(Path(__file__).resolve().parents[1] / "examples"))
import diverge

Task = tuple[nn.Module, Callable[[int], torch.Tensor]]


def language() -> Task:
    model, text = diverge.Model(), diverge.some_text()
    return model, lambda _: diverge.loss_of_batch(model, text)


def language_from_zero() -> Task:
    """Each branch starts at zero and the embeddings small, so activations grow a hundredfold."""
    model, loss = language()
    for name, parameter in model.named_parameters():
        if ".out." in name or ".mlp.2." in name:
            parameter.data.zero_()
        elif "ln" not in name:
            parameter.data.normal_(0, 0.01)
    return model, loss


def regression(scale: Callable[[int], Any] = lambda _: 1, batch: int = 64) -> Task:
    layers = [layer for _ in range(4) for layer in (nn.Linear(32, 32), nn.GELU())]
    model, teacher = nn.Sequential(*layers, nn.Linear(32, 32)), torch.randn(32, 32) / 6

    def loss(step: int) -> torch.Tensor:
        x = torch.randn(batch, 32) * scale(step)
        return nn.functional.mse_loss(model(x), x.tanh() @ teacher)

    return model, loss


def memorising() -> Task:
    """The loss falls by orders of magnitude, while the logits keep growing."""
    convolution = [nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8), nn.ReLU(), nn.Flatten()]
    model = nn.Sequential(*convolution, nn.Linear(288, 32), nn.ReLU(), nn.Linear(32, 10))
    images, labels = torch.randn(256, 3, 8, 8), torch.randint(10, (256,))

    def loss(_: int) -> torch.Tensor:
        rows = torch.randint(256, (32,))
        return nn.functional.cross_entropy(model(images[rows]), labels[rows])

    return model, loss


def heavy_tails() -> Task:
    return regression(lambda _: torch.randn(2, 1).mul(0.7).exp(), batch=2)


def bad_batch() -> Task:
    return regression(lambda step: 30 if step == 253 else 1)


def drifting(rate: float) -> Task:
    model, loss = regression()

    def drifted(step: int) -> torch.Tensor:
        model.get_parameter("4.weight").data *= rate if step >= 200 else 1
        return loss(step)

    return model, drifted


def adam(weights: Any) -> torch.optim.Optimizer:
    return torch.optim.AdamW(weights)


def momentum(weights: Any) -> torch.optim.Optimizer:
    return torch.optim.SGD(weights, 0.1, momentum=0.9)


def warm_up(rate: float, steps: int) -> Callable[[int], float]:
    return lambda step: rate * min(1, (step + 1) / steps)


def restarts(step: int) -> float:
    return 5e-3 * (1 + math.cos(math.pi * (step % 100) / 100))


#: What is expected, the task, its optimizer, and the learning rate at each step.
RUNS: list[tuple[str, Callable[[], Task], Any, Callable[[int], float]]] = [
    ("healthy: language", language, adam, warm_up(3e-3, 50)),
    ("healthy: a high rate", language, adam, warm_up(2e-2, 200)),
    ("healthy: from zero", language_from_zero, adam, warm_up(3e-3, 100)),
    ("healthy: from zero, warming throughout", language_from_zero, adam, warm_up(3e-3, 400)),
    ("healthy: restarts", language, adam, restarts),
    ("healthy: regression", regression, adam, warm_up(3e-3, 100)),
    ("healthy: a plateau with momentum", regression, momentum, warm_up(0.5, 100)),
    ("healthy: memorising", memorising, adam, warm_up(1e-2, 100)),
    ("healthy: heavy tails", heavy_tails, adam, warm_up(1e-3, 1)),
    ("input at 253", bad_batch, adam, warm_up(1e-3, 1)),
    ("4 at 200, by 8% a step", lambda: drifting(1.08), adam, warm_up(1e-3, 1)),
    ("4 at 200, by 2% a step", lambda: drifting(1.02), adam, warm_up(1e-3, 1)),
    ("a rate that keeps rising", regression, momentum, lambda step: 0.02 * 1.025**step),
    ("the same with Adam", language, adam, lambda step: 3e-3 * 1.04 ** max(0, step - 200)),
]


def main(folder: Path) -> None:
    for nth, (expected, task, make_optimizer, rate) in enumerate(RUNS):
        torch.manual_seed(0)
        model, loss_at = task()
        optimizer, run = make_optimizer(model.parameters()), folder / str(nth)
        with tt.monitor(model, optimizer, run) as monitor:
            for step in range(400):
                optimizer.param_groups[0]["lr"] = rate(step)
                optimizer.zero_grad()
                (loss := loss_at(step)).backward()  # type: ignore[no-untyped-call]
                monitor.log(loss=loss)
                optimizer.step()
        checked = subprocess.run(["tensor-tui", "check", run, "--json"], capture_output=True)
        onset = json.loads(checked.stdout)["onset"]
        print(f"{expected:40}{onset['sentence'] if onset else 'no onset'}", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(sys.argv[1] if len(sys.argv) > 1 else temporary))
