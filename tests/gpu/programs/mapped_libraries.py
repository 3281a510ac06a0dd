"""Uses each library of a framework, and prints the files that the process has mapped."""

import sys
from pathlib import Path


def use_torch() -> None:
    import torch

    square = torch.rand(8, 8, device="cuda")
    torch.linalg.qr(square @ square)
    torch.fft.fft(square)
    torch.nn.functional.conv2d(square[None, None], square[None, None, :3, :3]).sum().item()


def use_jax() -> None:
    import jax

    assert jax.default_backend() == "gpu"
    square = jax.numpy.ones((8, 8))
    jax.numpy.linalg.qr(square @ square)
    jax.numpy.fft.fft(square).block_until_ready()


def use_cupy() -> None:
    import cupy
    from cupyx.scipy import sparse

    square = cupy.random.rand(8, 8)
    cupy.linalg.qr(square @ square)
    cupy.fft.fft(square)
    (sparse.csr_matrix(square) @ square).sum().item()


{"torch": use_torch, "jax": use_jax, "cupy": use_cupy}[sys.argv[1]]()
lines = Path("/proc/self/maps").read_text().splitlines()
print(*sorted({line[line.index("/") :] for line in lines if "/" in line}), sep="\n")
