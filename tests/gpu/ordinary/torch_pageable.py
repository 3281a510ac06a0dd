"""Large batches are uploaded from pageable memory."""

import torch
from models import mlp, update
from timing import FIXED, timed, wait_for_turn

wait_for_turn()
batches = [torch.ones(8192, 4096, dtype=torch.bfloat16, pin_memory=FIXED) for _ in range(4)]
model = mlp(4096, 4).cuda().bfloat16()
optimizer = torch.optim.SGD(model.parameters(), 1e-3)
for step in timed(range(80), torch.cuda.synchronize):
    inputs = batches[step % 4].to("cuda", non_blocking=FIXED)  # planted
    update(optimizer, model(inputs).square().mean())
