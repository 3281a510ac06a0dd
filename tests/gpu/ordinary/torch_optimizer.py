"""AdamW updates one parameter after the other, as it did before PyTorch 2."""

import torch
from models import mlp
from timing import FIXED, timed, wait_for_turn

wait_for_turn()
with torch.device("cuda"):
    model = mlp(4096, 24)
optimizer = torch.optim.AdamW(model.parameters(), 1e-4, foreach=False, fused=FIXED)
for _ in timed(range(60), torch.cuda.synchronize):
    with torch.autocast("cuda", torch.bfloat16):
        loss = model(torch.randn(4096, 4096, device="cuda")).square().mean()
    loss.backward()
    optimizer.step()  # planted
    optimizer.zero_grad()
