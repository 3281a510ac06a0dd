"""Features go to NumPy to be clipped, and come back."""

import torch
from models import mlp, update
from timing import FIXED, timed, wait_for_turn

wait_for_turn()
encoder = torch.nn.Linear(2048, 2048).cuda()
model = mlp(2048, 4).cuda()
optimizer = torch.optim.SGD(model.parameters(), 1e-3)
for _ in timed(range(80), torch.cuda.synchronize):
    with torch.no_grad():
        features = encoder(torch.randn(2048, 2048, device="cuda"))
    if FIXED:
        features = features.clamp(-1, 1)
    else:
        features = torch.from_numpy(features.cpu().numpy().clip(-1, 1)).cuda()  # planted
    update(optimizer, model(features).square().mean())
