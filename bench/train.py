"""A transformer training loop: train.py small|large [none|torch.profiler|proton].

`small` is bound by launches and `large` by the GPU. It prints the loop's seconds and, under a
profiler of its own, how many kernels that profiler holds.
"""

import json
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import torch

SIZES = {"small": (256, 8, 64, 150), "large": (1024, 32, 512, 40)}
WARM_UP_STEPS = 10


class Training:
    def __init__(self, size: str) -> None:
        width, batch, length, self.steps = SIZES[size]
        layer = torch.nn.TransformerEncoderLayer(width, 8, 4 * width, batch_first=True)
        self.model = torch.nn.TransformerEncoder(layer, 6).cuda().bfloat16()
        self.optimizer = torch.optim.AdamW(self.model.parameters())
        self.data = torch.randn(batch, length, width, device="cuda", dtype=torch.bfloat16)

    def run(self, steps: int) -> float:
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(steps):
            with torch.cuda.nvtx.range("step"):
                self.optimizer.zero_grad()
                self.model(self.data).float().square().mean().backward()
                self.optimizer.step()
        torch.cuda.synchronize()
        return time.perf_counter() - start


def under_torch_profiler(training: Training) -> float:
    """With the GPU half alone, which is its cheapest setting."""
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profiler:
        seconds = training.run(training.steps)
    events = profiler.profiler.kineto_results.events()
    on_gpu = torch.autograd.DeviceType.CUDA
    kernels = sum(e.device_type() == on_gpu and not e.name().startswith("Mem") for e in events)
    print(f"kernels {kernels}")
    return seconds


def count_in(node: dict[str, Any]) -> int:
    return int(node["metrics"].get("count", 0)) + sum(map(count_in, node["children"]))


def under_proton(training: Training) -> float:
    from triton import profiler as proton

    with tempfile.TemporaryDirectory() as folder:
        proton.start(f"{folder}/profile")
        seconds = training.run(training.steps)
        proton.finalize()
        tree = json.loads(Path(folder, "profile.hatchet").read_text())
    print(f"kernels {count_in(tree[0])}")
    return seconds


def main(size: str, tool: str = "none") -> None:
    training = Training(size)
    training.run(WARM_UP_STEPS)
    profilers = {"torch.profiler": under_torch_profiler, "proton": under_proton}
    seconds = training.run(training.steps) if tool == "none" else profilers[tool](training)
    print(f"loop_s {seconds:.6f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
