"""Launches from many kinds of frame, and prints what Python itself says of each stack."""

import asyncio
import functools
import json
import sys
import threading
import traceback

from standin_cuda import launcher, synchronize

seen = {}


def launch(name):
    kernel = launcher(name)
    seen[name] = (traceback.extract_stack(limit=2000), kernel())[0]


class Thing:
    def __init__(self, name):
        if name:
            launch(name)

    @property
    def größe(self):
        return launch("latin")

    def 𐐨(self):
        launch("astral")


def generator():
    yield 1
    yield launch("generator")


async def inner():
    await asyncio.sleep(0)
    launch("coroutine")


async def outer():
    await inner()


def handler():
    try:
        raise ValueError
    except ValueError:
        launch("handler")


def spread(name):
    return max(
        1,
        2,
        key=lambda _: launch(name) or 0,
    )


def recurse(depth, name):
    return recurse(depth - 1, name) if depth else launch(name)


def hot(name):
    """Once it has run often, the interpreter specialises its calls, and each thread its own."""
    for round_number in range(3000):
        Thing(name if round_number == 2999 else None)


launch("module")
Thing("constructor")
_ = Thing(None).größe
Thing(None).𐐨()
list(generator())
asyncio.run(outer())
handler()
spread("callback")
[launch(name) for name in ["comprehension"]]
functools.reduce(lambda *_: launch("through_c"), [1, 2])
hot("hot")
for name in ["thread_1", "thread_2"]:
    thread = threading.Thread(target=hot, args=[name])
    thread.start()
    thread.join()
recurse(200, "recursive")
recurse(900, "too_deep")
far = "def far():\n" + "    x = 1\n" * 400 + "\n" * 700 + "    launch('far')\nfar()"
exec(compile(far, "/generated/файл.py", "exec"))
# Each is freed before the next is made, which then gets its address.
for number in range(200):
    exec(compile("\n" * (number % 3) + f"launch('reused_{number}')", f"made_{number}.py", "exec"))
synchronize()
stacks = {name: [[f.filename, f.lineno, f.name] for f in stack] for name, stack in seen.items()}
json.dump(stacks, sys.stdout)
