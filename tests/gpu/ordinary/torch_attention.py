"""Causal attention is written out, as in the textbook."""

import torch
from models import update
from timing import FIXED, timed, wait_for_turn
from torch import nn

HEADS, WIDTH, LENGTH = 16, 1024, 1024


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm = nn.LayerNorm(WIDTH)
        self.qkv = nn.Linear(WIDTH, 3 * WIDTH)
        self.out = nn.Sequential(
            nn.Linear(WIDTH, 4 * WIDTH), nn.GELU(), nn.Linear(4 * WIDTH, WIDTH)
        )
        self.register_buffer("future", torch.ones(LENGTH, LENGTH).triu(1).bool())

    def forward(self, x):
        q, k, v = self.qkv(self.norm(x)).unflatten(2, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        if FIXED:
            y = nn.functional.scaled_dot_product_attention(q, k, v, is_causal=True)
        else:
            scores = q @ k.mT / (WIDTH // HEADS) ** 0.5  # planted
            y = scores.masked_fill(self.future, -torch.inf).softmax(-1) @ v  # planted
        return x + self.out(y.transpose(1, 2).flatten(2))


wait_for_turn()
with torch.device("cuda"):
    model = nn.Sequential(*[Block() for _ in range(6)]).bfloat16()
optimizer = torch.optim.AdamW(model.parameters(), 1e-4, fused=True)
for _ in timed(range(40), torch.cuda.synchronize):
    inputs = torch.randn(16, LENGTH, WIDTH, device="cuda", dtype=torch.bfloat16)
    update(optimizer, model(inputs).square().mean())
