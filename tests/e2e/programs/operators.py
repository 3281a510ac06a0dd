"""Launches from inside PyTorch's operators, on the CPU. Lines to be named say so."""

import _thread
import functools
import itertools
import queue
import sys
import threading

import torch
from standin_cuda import launcher, synchronize


@torch.library.custom_op("tests::scale", mutates_args=())
def scale(values: torch.Tensor) -> torch.Tensor:
    launcher("scale")()  # in the operator
    return 2 * values


def launching(name):
    """Autograd unpacks what an operator has saved inside that operator's backward pass."""
    kernel = launcher(name)
    namespace = {"kernel": kernel}
    # As if it were installed, so that no frame of the user's lies on top of the operator.
    exec(compile("f = lambda x: (kernel(), x)[1]", "/site-packages/hooks.py", "exec"), namespace)
    return torch.autograd.graph.saved_tensors_hooks(lambda tensor: tensor, namespace["f"])


def step():
    values = torch.ones(4, 4, requires_grad=True)
    scale(values.detach())  # calls the operator
    with launching("of_sin"):
        values = values.sin()  # sin
    with launching("of_exp"):
        values = values.exp()  # exp
    thread = threading.Thread(target=values.sum().backward)
    thread.start()
    thread.join()


class Loaded(torch.utils.data.Dataset):
    def __len__(self):
        return 60

    def __getitem__(self, index):
        return sum(range(1_500_000))  # slow item


def train(steps):
    """Autograd's thread has no Python frames, as on a GPU, and each step has many operators."""
    engine = torch.autograd.Variable._execution_engine
    passes, done = queue.SimpleQueue(), queue.SimpleQueue()
    backward = functools.partial(engine.run_backward, allow_unreachable=True, accumulate_grad=True)
    _thread.start_new_thread(
        list, (map(done.put, itertools.starmap(backward, iter(passes.get, None))),)
    )
    of_sin, of_exp = launching("of_sin"), launching("of_exp")
    forward = launcher("forward")
    for _ in range(steps):
        values = torch.ones(4, requires_grad=True)
        for _ in range(20):
            with of_sin:
                values = values.view(4).sin()  # trained sin
        with of_exp:
            values = values.exp()  # trained exp
        forward()  # trained forward
        passes.put(((values,), (torch.ones(4),), False, False, ()))
        done.get()


if __name__ == "__main__":  # from Python 3.14 on, workers import this file
    if sys.argv[1] == "train":
        train(2000)
    elif sys.argv[1] == "operators":
        for _ in range(5):
            step()
    else:
        forward, backward = launcher("forward", 1_000_000), launcher("backward", 1_000_000)
        for _ in torch.utils.data.DataLoader(Loaded(), num_workers=int(sys.argv[1])):  # loop
            forward()
            backward()
            synchronize()
    synchronize()
