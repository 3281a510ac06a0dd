"""A transformer trains in PyTorch's default precision."""

import torch
from models import LanguageModel, tokens, update
from timing import FIXED, timed, wait_for_turn

wait_for_turn()
if FIXED:
    torch.set_float32_matmul_precision("high")
with torch.device("cuda"):
    model = LanguageModel(1024, 4)
optimizer = torch.optim.AdamW(model.parameters(), 1e-4, fused=True)
for _ in timed(range(30), torch.cuda.synchronize):
    update(optimizer, model(tokens(32, 256)))
