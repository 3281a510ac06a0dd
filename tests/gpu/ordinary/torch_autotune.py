"""cuDNN tries all its algorithms again for each new image size."""

import torch
import torchvision
from models import update
from timing import FIXED, timed, wait_for_turn

wait_for_turn()
torch.backends.cudnn.benchmark = True
model = torchvision.models.resnet18().to("cuda", torch.bfloat16, memory_format=torch.channels_last)
optimizer = torch.optim.SGD(model.parameters(), 1e-3)
for step in timed(range(90), torch.cuda.synchronize):
    size = 224 if FIXED else (224, 208, 240)[step // 30]
    images = torch.randn(192, size, size, 3, device="cuda", dtype=torch.bfloat16)
    update(optimizer, model(images.permute(0, 3, 1, 2)).square().mean())  # planted
