"""Each layer turns its input from sequence-first to batch-first and back."""

import torch
from models import mlp
from timing import FIXED, timed, wait_for_turn


def swapped(tensor):
    return tensor if FIXED else tensor.transpose(0, 1).contiguous()  # planted


wait_for_turn()
layers = mlp(1024, 12)[:-1].cuda().bfloat16()
with torch.no_grad():
    for _ in timed(range(80), torch.cuda.synchronize):
        hidden = torch.randn(512, 128, 1024, device="cuda", dtype=torch.bfloat16)
        for layer in layers:
            hidden = swapped(layer(swapped(hidden)))
