"""The host waits for the GPU after every layer, as left-over timing code does."""

import torch
from models import language_model, tokens
from timing import FIXED, timed, wait_for_turn

wait_for_turn()
model, _ = language_model(768, 12)
if not FIXED:
    for module in model.modules():
        module.register_forward_hook(lambda *_: torch.cuda.synchronize())  # planted
with torch.no_grad():
    for _ in timed(range(100), torch.cuda.synchronize):
        model(tokens(32, 512))
