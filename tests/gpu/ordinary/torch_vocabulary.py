"""GPT-2's vocabulary has an odd size, which the fast matrix kernels do not take."""

import torch
from models import mlp, tokens, update
from timing import FIXED, timed, wait_for_turn
from torch import nn

wait_for_turn()
with torch.device("cuda"):
    body = nn.Sequential(nn.Embedding(8192, 1024), mlp(1024, 8)[:-1]).bfloat16()
    head = nn.Linear(1024, 50304 if FIXED else 50257, bias=False).bfloat16()
optimizer = torch.optim.AdamW([*body.parameters(), *head.parameters()], 1e-4, fused=True)
for _ in timed(range(40), torch.cuda.synchronize):
    words = tokens(16, 1024).flatten()
    logits = head(body(words))  # planted
    update(optimizer, nn.functional.cross_entropy(logits, words))
