"""A coarse map is stretched over the image, and one block adds up its gradient."""

import torch
from models import update
from timing import FIXED, timed, wait_for_turn
from torch.nn.functional import interpolate

wait_for_turn()
coarse = torch.zeros(1, 1, 8, 8, device="cuda", requires_grad=True)
optimizer = torch.optim.SGD([coarse], 1e-3)
images = torch.randn(16, 1, 2048, 2048, device="cuda")
for _ in timed(range(100), torch.cuda.synchronize):
    if FIXED:
        shading = coarse.view(8, 1, 8, 1).expand(8, 256, 8, 256).reshape(2048, 2048)
    else:
        shading = interpolate(coarse, size=2048)  # planted
    update(optimizer, (images - shading).square().mean())
