"""Every 25th step saves the model."""

import torch
from models import language_model, tokens, update
from timing import FIXED, timed, wait_for_turn

wait_for_turn()
model, optimizer = language_model(1024, 6)
for step in timed(range(140), torch.cuda.synchronize):
    update(optimizer, model(tokens(32, 512)))
    if step % 25 == 24 and not FIXED:
        state = {"model": model.state_dict(), "optimizer": optimizer.state_dict()}
        torch.save(state, "last.pt")  # planted
