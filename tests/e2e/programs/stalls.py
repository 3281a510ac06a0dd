"""A loop that runs until a line comes on its input, and then does what that line says."""

import select
import sys
import threading
import time

import standin_cuda as cuda

first, second = threading.Lock(), threading.Lock()
kernels = [cuda.launcher(name, 300_000) for name in ("forward", "backward", "update")]
endless = cuda.launcher("endless", 600 * 10**9)


def take_both_locks(barrier):
    with second:
        barrier.wait()
        first.acquire()  # other side of the deadlock


def deadlock():
    barrier = threading.Barrier(2)
    threading.Thread(target=take_both_locks, args=[barrier], daemon=True).start()
    with first:
        barrier.wait()
        second.acquire()  # deadlock


def obey(order, argument=0):
    if order == "stall":
        time.sleep(float(argument))  # stall
    elif order == "deadlock":
        deadlock()
    elif order == "endless":
        endless()  # endless
        cuda.synchronize()  # awaits the endless
    elif order == "exit":
        print("steps", steps)
        sys.exit(int(argument))


steps = 0
print("running", flush=True)
while True:
    for launch in kernels:
        launch()
    cuda.synchronize()
    steps += 1
    if select.select([sys.stdin], [], [], 0)[0]:
        obey(*(sys.stdin.readline() or "exit").split())
