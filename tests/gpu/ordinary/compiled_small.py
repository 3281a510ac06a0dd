"""A small compiled model is still launched kernel by kernel."""

import torch
from models import mlp
from timing import FIXED, timed, wait_for_turn

wait_for_turn()
model = torch.compile(mlp(256, 24).cuda().bfloat16(), mode="reduce-overhead" if FIXED else None)
with torch.no_grad():
    for _ in timed(range(400), torch.cuda.synchronize):
        model(torch.randn(64, 256, device="cuda", dtype=torch.bfloat16)).argmax(1)  # planted
