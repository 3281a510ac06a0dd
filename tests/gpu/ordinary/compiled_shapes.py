"""Each new batch size compiles the model again."""

import torch
from models import mlp, update
from timing import FIXED, timed, wait_for_turn

wait_for_turn()
model = torch.compile(mlp(2048, 4).cuda().bfloat16(), dynamic=False)
optimizer = torch.optim.AdamW(model.parameters(), fused=True)
for step in timed(range(200), torch.cuda.synchronize):
    rows = 16384 if FIXED else 16384 - 64 * (step // 50)
    inputs = torch.randn(rows, 2048, device="cuda", dtype=torch.bfloat16)
    update(optimizer, model(inputs).square().mean())  # planted
