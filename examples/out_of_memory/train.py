"""Trains a small language model on random tokens, and validates it. docs/memory.md uses it."""

import torch
from torch import nn

VOCABULARY, WIDTH = 16384, 1024


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embedding = nn.Embedding(VOCABULARY, WIDTH)
        layer = nn.TransformerEncoderLayer(WIDTH, 16, 4 * WIDTH, batch_first=True)
        self.encoder = nn.TransformerEncoder(layer, 6)
        self.head = nn.Linear(WIDTH, VOCABULARY)

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        hidden = self.encoder(self.embedding(tokens))
        logits = self.head(hidden)
        return nn.functional.cross_entropy(logits.flatten(0, 1), tokens.flatten())


def batch() -> torch.Tensor:
    return torch.randint(VOCABULARY, (32, 512), device="cuda")


def validate(model: Model) -> float:
    model.eval()
    total = torch.zeros((), device="cuda")
    for _ in range(50):
        total += model(batch())
    return total.item() / 50


model = Model().cuda().bfloat16()
optimizer = torch.optim.AdamW(model.parameters(), 1e-4, fused=True)
for _ in range(40):
    model(batch()).backward()
    optimizer.step()
    optimizer.zero_grad()
print(f"validation loss {validate(model):.3f}")
