"""A small recurrent cell runs over short sequences, one launch at a time."""

import torch
from timing import FIXED, timed, wait_for_turn

wait_for_turn()
cell = torch.nn.GRUCell(128, 128).cuda()
head = torch.nn.Linear(128, 10).cuda()
sequences = torch.empty(12, 64, 128, device="cuda")


@torch.no_grad()
def classify():
    state = torch.zeros(64, 128, device="cuda")
    for frame in sequences:
        state = cell(frame, state)  # planted
    return head(state).argmax(1)


if FIXED:
    classify()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        classify()
for _ in timed(range(300), torch.cuda.synchronize):
    sequences.normal_()
    graph.replay() if FIXED else classify()
