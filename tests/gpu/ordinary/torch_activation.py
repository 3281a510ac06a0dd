"""An activation is written out of PyTorch's elementary operators."""

import torch
from models import update
from timing import FIXED, timed, wait_for_turn
from torch import nn


def gelu(x):
    return 0.5 * x * (1 + torch.tanh(0.79788456 * (x + 0.044715 * x**3)))  # planted


wait_for_turn()
activation = torch.compile(gelu) if FIXED else gelu
with torch.device("cuda"):
    layers = nn.ModuleList(nn.Linear(2048, 2048) for _ in range(8)).bfloat16()
optimizer = torch.optim.AdamW(layers.parameters(), 1e-4, fused=True)
for _ in timed(range(50), torch.cuda.synchronize):
    hidden = torch.randn(32768, 2048, device="cuda", dtype=torch.bfloat16)
    for layer in layers:
        hidden = activation(layer(hidden))
    update(optimizer, hidden.sum())
