"""One rank of a job with real NCCL: parallel.py ddp|fsdp|pipeline|graph even|slow|hang TURNS.

All ranks use the first GPU. NCCL allows that only if each seems to be on a host of its own.
Jobs that name the same file TURNS start side by side, and then have the GPU one after the other.
"""

import fcntl
import os
import sys
import time
from pathlib import Path

import torch
import torch.distributed as dist
from torch.distributed.fsdp import fully_shard

WIDTH, LAYERS, ROWS, STEPS = 768, 4, 2048, 40
LATE_RANK, DELAY_S, LAST_STEP_OF_A_HANG = 1, 0.1, 20

kind, fault, turns = sys.argv[1:]
rank, size = int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])


def stack_of_layers():
    layers = [torch.nn.Linear(WIDTH, WIDTH, bias=False) for _ in range(LAYERS)]
    return torch.nn.Sequential(*layers).cuda()


def training_of(model, batch):
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-3)

    def step():
        optimizer.zero_grad()
        loss = model(batch).square().mean()
        loss.backward()
        optimizer.step()
        return loss

    return step


def ddp(batch):
    return training_of(torch.nn.parallel.DistributedDataParallel(stack_of_layers()), batch)


def fsdp(batch):
    model = stack_of_layers()
    for layer in model:
        fully_shard(layer)
    return training_of(fully_shard(model), batch)


def pipeline(batch):
    """Activations go down the ranks, and the last one's answer comes back up."""
    stage = stack_of_layers().requires_grad_(False)

    def step():
        if rank > 0:
            dist.recv(batch, rank - 1)
        output = stage(batch)
        if rank < size - 1:
            dist.send(output, rank + 1)
            dist.recv(output, rank + 1)
        if rank > 0:
            dist.send(stage(output), rank - 1)
        return output.mean()

    return step


def graph(batch):
    """A tensor-parallel layer whose all-reduce is replayed by a CUDA graph."""
    model = stack_of_layers().requires_grad_(False)
    dist.all_reduce(model(batch))
    torch.cuda.synchronize()
    captured = torch.cuda.CUDAGraph()
    with torch.cuda.graph(captured):
        output = model(batch)
        dist.all_reduce(output)

    def step():
        captured.replay()
        return output.mean()

    return step


def run():
    step = globals()[kind](torch.randn(ROWS, WIDTH, device="cuda"))
    for number in range(STEPS):
        if rank == LATE_RANK and fault == "slow":
            time.sleep(DELAY_S)  # slow
        if fault == "hang" and number == LAST_STEP_OF_A_HANG:
            print("stuck", flush=True)
            if rank == LATE_RANK:
                time.sleep(3600)  # hang
        step().item()


os.environ.update(NCCL_HOSTID=f"rank{rank}", NCCL_SOCKET_IFNAME="lo", NCCL_IB_DISABLE="1")
with Path(turns).open("a") as turn:
    if rank == 0:
        fcntl.flock(turn, fcntl.LOCK_EX)
    store = dist.FileStore("store", size)
    store.set(f"ready {rank}", "")
    store.wait([f"ready {other}" for other in range(size)])
    device = torch.device("cuda:0")
    dist.init_process_group("nccl", store=store, rank=rank, world_size=size, device_id=device)
    run()
    dist.destroy_process_group()
