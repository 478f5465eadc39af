"""The Python package on PyTorch's tensors. The argument names their device."""

import os
import sys
import tempfile

import numpy as np
import torch

os.environ |= {"TENSOR_TUI": "record", "TENSOR_TUI_DIR": (folder := tempfile.mkdtemp())}

import tensor_tui as tt

device = torch.device(sys.argv[1])
scores = torch.zeros(300, 500, device=device)
tt.breakpoint(scores, when="nan", tag="scores")
scores[123, 45] = torch.nan
tt.breakpoint(scores.T, when="nan", tag="scores")
assert sorted(os.listdir(folder)) == ["run.jsonl", "scores_2.npy"]
assert np.argwhere(np.isnan(np.load(f"{folder}/scores_2.npy"))).tolist() == [[45, 123]]

values = torch.linspace(-1, 1, 4096, device=device)
assert tt.diff(values.cpu(), values.bfloat16()).verdict == "noise"

model = torch.nn.Linear(4, 4).to(device)
with tt.watch(model) as watcher:
    model(torch.ones(2, 4, device=device)).sum().backward()
    assert not watcher.findings
    (model(torch.ones(2, 4, device=device)) * 0 - 1).sqrt().sum().item()
assert "sqrt" in watcher.findings[0].operation
print(f"python: breakpoints, diff and watch work on {device}")
