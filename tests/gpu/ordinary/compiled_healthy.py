"""Healthy: a compiled transformer trains in bf16."""

import torch
from models import language_model, tokens, update
from timing import timed, wait_for_turn

wait_for_turn()
model, optimizer = language_model(1024, 2)
model = torch.compile(model)
for _ in timed(range(60), torch.cuda.synchronize):
    update(optimizer, model(tokens(64, 1024)))
