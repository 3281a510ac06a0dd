"""What recording costs on a real GPU, beside the peers. docs/performance.md has the method."""

import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import tools
import turns
from results import Results
from support import cuda_programs
from support.places import ROOT
from tools import Tool

MIB = 1 << 20


def known(*arguments: object) -> list[str]:
    return [str(cuda_programs.program("known")), *map(str, arguments)]


def with_nsys(entrants: dict[str, Tool]) -> dict[str, Tool]:
    if tools.find_nsys() is None:
        print("Nsight Systems was not found, and is left out")
        return entrants
    return {**entrants, "nsys": tools.nsys}


def race(
    title: str, workload: list[str], entrants: dict[str, Tool], rounds: int, kernels: int
) -> dict[str, float]:
    """Runs the workload anew for each tool and round, in an order that rotates."""
    names = list(entrants)
    runs = []
    for round_number in range(rounds):
        shift = round_number % len(names)
        for name in names[shift:] + names[:shift]:
            launch = entrants[name](workload)
            runs.append((name, launch.count_kernels, launch.run()))
        latest = [f"{n} {tools.figure('loop_s', out):.4f}" for n, _, out in runs[-len(names) :]]
        print(f"{title}, round {round_number + 1}:", *sorted(latest), sep="  ", file=sys.stderr)

    with ThreadPoolExecutor() as pool:
        captures = [(name, pool.submit(count, out)) for name, count, out in runs if count]
    counts = [(name, future.result()) for name, future in captures]
    times = {n: [tools.figure("loop_s", out) for m, _, out in runs if m == n] for n in names}
    return slowdowns(title, times, counts, kernels)


def slowdowns(
    title: str, times: dict[str, list[float]], counts: list[tuple[str, int]], kernels: int | None
) -> dict[str, float]:
    """Each tool's median loop time over the bare one, if its capture holds the kernels."""
    # A profiler inside the script misses the warm-up steps, which are under a tenth.
    expected = kernels or max(count for _, count in counts)
    for name, count in counts:
        if count != expected and (kernels or count < 0.9 * expected):
            raise RuntimeError(f"{name} holds {count} of {expected} kernels")

    medians = {name: statistics.median(seconds) for name, seconds in times.items()}
    print(f"{title}: {len(times['bare'])} rounds, {expected:,} kernels")
    for name, seconds in times.items():
        print(
            f"  {name:16} {medians[name]:.4f} s  {medians[name] / medians['bare']:.3f}x"
            f"  (from {min(seconds):.4f} to {max(seconds):.4f})"
        )
    return {name: median / medians["bare"] for name, median in medians.items()}


def launches(results: Results, rounds: int | None, mode: str) -> None:
    entrants: dict[str, Tool] = {
        "bare": tools.bare,
        "floor": tools.floor,
        "warptrace": tools.warptrace,
    }
    if mode != "graph":
        entrants["no stacks"] = tools.with_stacks("none")
    # Single runs differ by more than the margin that is asked for, so this takes many rounds.
    slowdown = race(mode, known(mode), entrants, rounds or 21, kernels=200_000)
    results.at_most(
        f"{mode}: over the CUPTI floor", slowdown["warptrace"] / slowdown["floor"], 1.03
    )
    del entrants["floor"]
    if entrants.pop("no stacks", None):
        results.at_most(
            f"{mode}: over no stacks", slowdown["warptrace"] / slowdown["no stacks"], 1.01
        )
    if mode == "storm" and "nsys" in (entrants := with_nsys(entrants)):
        slowdown = race(mode, known(mode), entrants, rounds or 9, kernels=200_000)
        results.at_most(f"{mode}: slowdown, beside nsys", slowdown["warptrace"], slowdown["nsys"])


def training(results: Results, rounds: int | None, size: str) -> None:
    entrants: dict[str, Tool] = {"bare": tools.bare, "warptrace": tools.warptrace}
    entrants["no stacks"] = tools.with_stacks("none")
    peers: dict[str, Tool] = {}
    if size == "small":
        entrants |= {"floor": tools.floor, "all stacks": tools.with_stacks("all")}
        peers = with_nsys({"torch with_stack": lambda words: tools.Launch([*words, "with_stack"])})
        if "nsys" in peers:
            peers["nsys, Python"] = tools.nsys_with_stacks
    workload = [sys.executable, str(ROOT / "bench" / "train.py"), size]
    pooled = ("floor", "warptrace") if size == "small" else ()
    launches = turns.launches_for(workload, entrants | peers, pooled)
    with tempfile.TemporaryDirectory() as folder:
        outcome = turns.race(launches, rounds or 21, folder)
    results.failures += [f"train {size}, {name}: {why}" for name, why in outcome.failures.items()]
    if entrants.keys() & outcome.failures.keys():
        return
    times = outcome.times
    slowdown = slowdowns(f"train {size}", times, outcome.counts, None)
    for name in pooled:
        print(f"  {name}, by process:", *(f"{median:.4f} s" for median in outcome.medians[name]))
    ours, bare_of_stacks = (launches[name][0].capture for name in ("warptrace", "no stacks"))
    assert ours and bare_of_stacks
    growth = ours.stat().st_size / bare_of_stacks.stat().st_size
    results.at_most(f"train {size}: file size over no stacks", growth, 2)
    if not peers:
        results.at_most(f"train {size}: slowdown", slowdown["warptrace"], 1.02)
        return
    results.at_most("train small: over the floor", slowdown["warptrace"] / slowdown["floor"], 1.05)
    for peer in (peer for peer in peers if peer in slowdown):
        results.at_most(f"train small: beside {peer}", slowdown["warptrace"], slowdown[peer])
    calls = tools.report_of(str(ours))["calls"]
    launches_a_turn = sum(call["count"] for call in calls) / len(times["bare"])
    added = statistics.median(times["all stacks"]) - statistics.median(times["warptrace"])
    results.at_most("train small: us a call for native stacks", 1e6 * added / launches_a_turn, 2.5)


def answer(results: Results, rounds: int | None) -> None:
    """File size, and the wait from the program's end to the kernel table."""
    kernels = 1_000_000
    workload = ["sh", "-c", '"$@" && echo ended $(date +%s.%N)', "sh", *known("storm", kernels)]
    path = tools.new_path("storm.wtr")
    waits = []
    for _ in range(rounds or 3):
        output = tools.warptrace(workload, path).run()
        waits.append(time.time() - tools.figure("ended", output))
        report = tools.report_of(path)
        counts = report["devices"][0]["kernels"], report["calls"][0]["count"]
        if "\nKernels " not in output or counts != (kernels, kernels):
            raise RuntimeError(f"the report lacks kernels or launches:\n{output}")
    results.at_most("storm 1000000: bytes per kernel", Path(path).stat().st_size / kernels, 6)
    results.at_most("storm 1000000: seconds to the report", statistics.median(waits), 0.5)

    if tools.find_nsys() is None:
        return
    stem = tools.new_path("storm")
    ended = tools.figure("ended", tools.nsys(workload, stem).run())
    held = tools.nsys_export(stem)
    tools.Launch(
        [str(tools.find_nsys()), "stats", "-r", "cuda_gpu_kern_sum", f"{stem}.sqlite"]
    ).run()
    size = Path(f"{stem}.nsys-rep").stat().st_size
    seconds = time.time() - ended
    print(f"nsys: {held:,} kernels, {size / held:.1f} bytes each, table after {seconds:.1f} s")


def resident_memory(launch: tools.Launch, pid_file: Path) -> tuple[list[int], str]:
    """The workload's resident bytes, every 250 ms from its third second on."""
    process = launch.start()
    time.sleep(2)
    statm = Path("/proc", pid_file.read_text().strip(), "statm")
    samples = []
    try:
        while resident := int(statm.read_text().split()[1]) * 4096:
            samples.append(resident)
            time.sleep(0.25)
    except (FileNotFoundError, ProcessLookupError):
        pass
    return samples[:-2], launch.finish(process)  # the last ones may show it exiting


def soak(results: Results, _rounds: int | None) -> None:
    kernels = 30_000_000
    floor_pool = 32 * MIB  # the floor's own buffers, which are not CUPTI's memory
    pid_file = Path(tools.new_path("pid"))

    def workload(count: int) -> list[str]:
        return ["sh", "-c", 'echo $$ >"$0"; exec "$@"', str(pid_file), *known("graph", count)]

    # CUPTI's own memory could only be larger after a longer run, so this errs against us.
    cupti_alone = (
        max(resident_memory(tools.floor(workload(kernels // 8)), pid_file)[0]) - floor_pool
    )
    path = tools.new_path("soak.wtr")
    samples, _ = resident_memory(tools.warptrace(workload(kernels), path), pid_file)
    held = tools.report_of(path)["devices"][0]["kernels"]
    quarter = len(samples) // 4
    growth = max(samples[-quarter:]) - max(samples[:quarter])
    print(f"soak: {held:,} kernels, {Path(path).stat().st_size / held:.2f} bytes each")
    results.at_most("soak: kernels missing or without times", abs(kernels - held), 0)
    results.at_most("soak: MiB beyond CUPTI's own", (max(samples) - cupti_alone) / MIB, 100)
    results.at_most("soak: MiB grown from the first quarter to the last", growth / MIB, 4)
