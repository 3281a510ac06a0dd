"""A replayed graph holds a running sum along the dimension that one block has to walk alone."""

import torch
from timing import FIXED, timed, wait_for_turn

wait_for_turn()
head = torch.nn.Linear(4096, 32).cuda()
frames = torch.empty(32768, 4096, device="cuda")


@torch.no_grad()
def track():
    moves = head(frames).tanh()
    if FIXED:
        return moves.T.contiguous().cumsum(1).amax()
    return moves.cumsum(0).amax()  # planted


track()
graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    track()
for _ in timed(range(150), torch.cuda.synchronize):
    frames.normal_()
    graph.replay()
