"""A loop whose host is held up in each step as the argument says. Lines to be named say so."""

import concurrent.futures
import gc
import logging
import multiprocessing
import os
import queue
import socket
import subprocess
import sys
import threading
import time

from standin_cuda import launcher, synchronize

STEP_S = 0.02
MANY = range(1_000_000)


def computing():
    return lambda: sum(MANY)  # computing


def collecting():
    kept = [[] for _ in range(300_000)]
    return lambda: (gc.collect(), kept)  # collecting


def writing_logs():
    class Slow:
        write = staticmethod(lambda _: time.sleep(STEP_S))  # writing_logs

    logging.basicConfig(stream=Slow())
    return lambda: logging.warning("a step")


def in_background(work):
    threading.Thread(target=work, daemon=True).start()


def lock():
    guard, wanted = threading.Lock(), threading.Semaphore(0)

    def reload():
        while wanted.acquire():
            sum(MANY)
            guard.release()

    def step():
        wanted.release()
        guard.acquire()  # lock

    guard.acquire()
    in_background(reload)
    return step


def gil():
    """The step waits until the other thread runs, or on a busy machine that would seldom get to."""
    asked, holding = queue.SimpleQueue(), queue.SimpleQueue()

    def hog():
        while asked.get():
            holding.put(True), sum(MANY)  # gil

    in_background(hog)
    return lambda: (asked.put(True), holding.get())


def producer():
    batches = queue.Queue(1)

    def produce():
        while True:
            batches.put(sum(MANY))  # producer

    in_background(produce)
    return batches.get


def future():
    pool = concurrent.futures.ThreadPoolExecutor(1)

    def fetch():
        time.sleep(STEP_S)  # future

    return lambda: pool.submit(fetch).result()


def command():
    return lambda: subprocess.run(["sleep", str(STEP_S)], check=True)  # command


def sleeping():
    return lambda: time.sleep(STEP_S)  # sleeping


def serving():
    ours, theirs = socket.socketpair()
    client = f"while printf x; do sleep {STEP_S}; done"
    subprocess.Popen(client, shell=True, stdout=theirs, stderr=subprocess.DEVNULL)
    return lambda: ours.recv(1)  # serving


def work_in_child():
    time.sleep(0.5)  # child


def children():
    for method in ["fork", "spawn"]:
        child = multiprocessing.get_context(method).Process(target=work_in_child)
        child.start()
        child.join()
    return lambda: None


def deadlock():
    first, second, steps = threading.Lock(), threading.Lock(), iter(range(60, -1, -1))

    def other():
        with second:
            first.acquire()  # the other half

    def step():
        if next(steps) == 0:
            first.acquire()
            in_background(other)
            time.sleep(0.1)
            threading.Timer(3, os.kill, [os.getpid(), 9]).start()
            second.acquire()  # deadlock

    return step


if __name__ == "__main__":
    host_work = globals()[sys.argv[1]]()
    forward, backward = launcher("forward", 1_000_000), launcher("backward", 1_000_000)
    for _ in range(70):
        host_work()
        forward()  # forward
        backward()
        synchronize()
