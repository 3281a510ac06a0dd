"""A PyTorch loop with a CUDA graph and eager steps, which takes the orders of stalls.py.

Its results are the same in every run. `recapture` makes it capture a new graph all the time.
"""

import hashlib
import select
import sys
import threading
import time

import torch

torch.manual_seed(0)
torch.use_deterministic_algorithms(True, warn_only=True)
layers = [part for _ in range(4) for part in (torch.nn.Linear(512, 512), torch.nn.Tanh())]
model = torch.nn.Sequential(*layers).cuda()
optimizer = torch.optim.SGD(model.parameters(), lr=1e-3)
data = torch.randn(2048, 512, device="cuda")
first, second = threading.Lock(), threading.Lock()


def capture():
    graph = torch.cuda.CUDAGraph()
    with torch.no_grad(), torch.cuda.graph(graph):
        target = model(data).sin()
    return graph, target


def take_both_locks(barrier):
    with second:
        barrier.wait()
        first.acquire()  # other side of the deadlock


def obey(order, argument=0):
    if order == "stall":
        time.sleep(float(argument))  # stall
    elif order == "deadlock":
        barrier = threading.Barrier(2)
        threading.Thread(target=take_both_locks, args=[barrier], daemon=True).start()
        with first:
            barrier.wait()
            second.acquire()  # deadlock
    elif order == "endless":
        torch.cuda._sleep(10**11)  # endless
        torch.cuda.synchronize()
    elif order == "exit":
        print("steps", *digests)
        sys.exit(int(argument))


model(data)
graph, target = capture()
digests = []  # of the losses so far, every 100 steps
losses = hashlib.sha256()
print("running", flush=True)
for step in range(1, 10**9):
    if "recapture" in sys.argv and step % 5 == 0:
        graph, target = capture()
    graph.replay()
    optimizer.zero_grad()
    loss = (model(data) - target + 1).square().mean()
    loss.backward()
    optimizer.step()
    losses.update(repr(loss.item()).encode())
    if step % 100 == 0:
        digests.append(losses.hexdigest()[:8])
    if select.select([sys.stdin], [], [], 0)[0]:
        obey(*(sys.stdin.readline() or "exit").split())
