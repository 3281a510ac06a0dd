"""The garbage collector is run after every step."""

import gc

import torch
from models import language_model, tokens, update
from timing import FIXED, timed, wait_for_turn

wait_for_turn()
model, optimizer = language_model(1024, 6)
for _ in timed(range(30), torch.cuda.synchronize):
    update(optimizer, model(tokens(32, 512)))
    if not FIXED:
        gc.collect()  # planted
