"""The allocator's cache is emptied after every step."""

import torch
from models import language_model, tokens, update
from timing import FIXED, timed, wait_for_turn

wait_for_turn()
model, optimizer = language_model(1024, 4)
for _ in timed(range(60), torch.cuda.synchronize):
    update(optimizer, model(tokens(32, 512)))
    if not FIXED:
        torch.cuda.empty_cache()  # planted
