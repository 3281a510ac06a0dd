"""Healthy: a subspace iteration in double precision."""

import torch
from timing import timed, wait_for_turn

wait_for_turn()
matrix = torch.randn(8192, 8192, device="cuda", dtype=torch.float64)
vectors = torch.randn(8192, 2048, device="cuda", dtype=torch.float64)
for _ in timed(range(60), torch.cuda.synchronize):
    vectors = matrix.T @ (matrix @ vectors)
    vectors = vectors / vectors.norm(dim=0)
