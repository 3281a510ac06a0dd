"""A convolutional network trains under autocast, with its images in the default layout."""

import torch
import torchvision
from models import update
from timing import FIXED, timed, wait_for_turn

wait_for_turn()
layout = torch.channels_last if FIXED else torch.contiguous_format
model = torchvision.models.resnet50().to("cuda", memory_format=layout)
optimizer = torch.optim.SGD(model.parameters(), 1e-3, momentum=0.9)
images = torch.randn(192, 3, 224, 224, device="cuda").to(memory_format=layout)
for _ in timed(range(30), torch.cuda.synchronize):
    with torch.autocast("cuda", torch.bfloat16):
        loss = model(images).square().mean()  # planted
    update(optimizer, loss)
