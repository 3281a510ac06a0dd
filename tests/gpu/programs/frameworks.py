"""Ordinary programs for the frameworks, none of which knows about warptrace: frameworks.py MODE."""

import ctypes
import multiprocessing
import os
import sys


def torch_eager():
    import torch

    model = torch.nn.Linear(256, 256).cuda()
    data = torch.randn(64, 256).cuda()
    for _ in range(5):
        with torch.cuda.nvtx.range("step"):
            model(data).square().mean().backward()
    print(model.weight.grad.isfinite().all().item())


def torch_graph():
    import torch

    data = torch.zeros(1024, device="cuda")
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph), torch.cuda.nvtx.range("captured"):
        data.add_(1).mul_(1)
    for _ in range(20):
        graph.replay()
    print(data[0].item() == 20)


def worker():
    import torch

    data = torch.zeros(1024, device="cuda")
    for _ in range(50):
        data.cos_()
    torch.cuda.synchronize()


def torch_workers(method):
    workers = [multiprocessing.get_context(method).Process(target=worker) for _ in range(2)]
    for process in workers:
        process.start()
    for process in workers:
        process.join()
    print(all(process.exitcode == 0 for process in workers))


def torch_profiler():
    import torch

    data = torch.zeros(1024, device="cuda")
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]):
        data.cos_()
    print(data.cos_().isfinite().all().item())


def torch_insistent_profiler():
    """Does to CUPTI what torch.profiler does since August 2026, although it was refused."""
    import torch

    data = torch.zeros(1024, device="cuda").cos_()
    with open("/proc/self/maps") as maps:
        cupti = ctypes.CDLL(next(line.split()[-1] for line in maps if "libcupti.so" in line))
    clock = ctypes.CFUNCTYPE(ctypes.c_uint64)(lambda: 1)
    cupti.cuptiActivityRegisterTimestampCallback(clock)
    data.cos_()
    concurrent_kernels, forced = 10, 1
    cupti.cuptiActivityDisable(concurrent_kernels)
    cupti.cuptiActivityFlushAll(forced)
    print(data.cos_().isfinite().all().item())


def torch_emit_nvtx():
    import torch

    data = torch.zeros(1024, device="cuda")
    with torch.autograd.profiler.emit_nvtx():
        for _ in range(50):
            data.cos_()
    print(data.isfinite().all().item())


def torch_rank():
    """NCCL refuses two ranks on one GPU of one host, so each claims a host of its own."""
    os.environ.update(NCCL_HOSTID=os.environ["RANK"], NCCL_SOCKET_IFNAME="lo", NCCL_IB_DISABLE="1")
    import torch

    torch.distributed.init_process_group("nccl", device_id=torch.device("cuda:0"))
    data = torch.ones(1024, device="cuda")
    for _ in range(10):
        torch.distributed.all_reduce(data.cos_())
    torch.cuda.synchronize()
    torch.distributed.destroy_process_group()


def jax_profiler():
    import jax

    step = jax.jit(jax.numpy.cos)
    data = step(jax.numpy.ones(1024))
    with jax.profiler.trace("profile"):
        data = step(data).block_until_ready()
    print(float(step(data)[0]) < 1)


def jax_program():
    import jax

    data = jax.numpy.ones((256, 256))
    print(float(jax.jit(lambda x: (x @ x).sum())(data)) == 256**3)


def cupy_program():
    import cupy

    print(int((cupy.arange(1000) * 2).sum()) == 999000)


def triton_program():
    import torch
    import triton
    import triton.language as tl

    globals()["tl"] = tl  # Triton looks a kernel's names up there

    @triton.jit
    def double_all(pointer):
        offsets = tl.arange(0, 128)
        tl.store(pointer + offsets, 2 * tl.load(pointer + offsets))

    data = torch.ones(128, device="cuda")
    for _ in range(3):
        double_all[(1,)](data)
    print(data[0].item() == 8)


MODES = {
    "torch-eager": torch_eager,
    "torch-graph": torch_graph,
    "torch-fork": lambda: torch_workers("fork"),
    "torch-spawn": lambda: torch_workers("spawn"),
    "torch-profiler": torch_profiler,
    "torch-insistent-profiler": torch_insistent_profiler,
    "torch-emit-nvtx": torch_emit_nvtx,
    "rank": torch_rank,
    "worker": worker,
    "jax-profiler": jax_profiler,
    "jax": jax_program,
    "cupy": cupy_program,
    "triton": triton_program,
}

if __name__ == "__main__":
    MODES[sys.argv[1]]()
