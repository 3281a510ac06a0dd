"""The accuracy of each class is read back in every step."""

import torch
from models import mlp, update
from timing import FIXED, timed, wait_for_turn

wait_for_turn()
model = mlp(4096, 8).cuda().bfloat16()
optimizer = torch.optim.AdamW(model.parameters(), fused=True)
inputs = torch.randn(4096, 4096, device="cuda", dtype=torch.bfloat16)
labels = torch.randint(16, (4096,), device="cuda")
correct = [0] * 16
for _ in timed(range(120), torch.cuda.synchronize):
    logits = model(inputs)
    update(optimizer, torch.nn.functional.cross_entropy(logits, labels))
    hits = logits.argmax(1) == labels
    for label in range(16):
        count = (hits & (labels == label)).sum()
        correct[label] += count if FIXED else count.item()  # planted
