"""Other tools' files that open without trouble, and whose plain reading would be wrong."""

import json
import pickle
import resource

import pytest

from support import foreign_traces as traces
from support.foreign_traces import NSYS_PROCESS, row, span

H100 = {
    "computeMajor": 9,
    "computeMinor": 0,
    "numSms": 132,
    "warpSize": 32,
    "maxThreadsPerMultiprocessor": 2048,
    "regsPerMultiprocessor": 65536,
    "sharedMemPerMultiprocessor": 233472,
}
SHAPE = {"grid": [100_000, 1, 1], "block": [256, 1, 1], "registers per thread": 32}


def call(name, ts, dur=5, correlation=0):
    return span("cuda_runtime", name, ts, dur, correlation=correlation)


def kernel(ts, dur, correlation, name="k", category="kernel", **args):
    where = {"device": 0, "context": 1, "stream": 7, "correlation": correlation}
    return span(category, name, ts, dur, 0, 7, **{**where, **SHAPE, **args})


def busy_gpu(count=20, **args):
    """Launches at once what then runs for a millisecond each, from 1,000 us on."""
    events = []
    for index in range(count):
        events.append(call("cudaLaunchKernel", 500 + 10 * index, correlation=index + 1))
        events.append(kernel(1000 + 1000 * index, 998, index + 1, **args))
    return events


class Reading:
    def __init__(self, warptrace, events):
        gpus = [H100 | {"id": ordinal} for ordinal in range(4)]
        document = {"schemaVersion": 1, "deviceProperties": gpus, "traceEvents": events}
        (warptrace.folder / "trace").write_text(json.dumps(document))
        self.report = warptrace.report("trace")
        self.text = " ".join(warptrace.run("report", "trace").stdout.split())
        self.warnings = {each["id"]: each["message"] for each in self.report["warnings"]}
        self.gpu = next(iter(self.report["devices"]), None)
        warptrace.run("export", "trace", "-o", "copy.wtr")
        assert warptrace.report("copy.wtr") == self.report


def test_the_sound_trace_of_these_tests_is_healthy(warptrace):
    reading = Reading(warptrace, [*busy_gpu(), call("cudaDeviceSynchronize", 800, 20_210, 99)])
    assert (reading.warnings, "Healthy" in reading.text) == ({}, True)


@pytest.mark.parametrize("sync_type", range(5))
@pytest.mark.parametrize(
    ("name", "stream", "event"),
    [
        ("cudaDeviceSynchronize_v3020", -1, -1),
        ("cuCtxSynchronize", 0, 0),
        ("cudaStreamSynchronize_v3020", 7, -1),
        ("cudaEventSynchronize_v3020", 7, 3),
    ],
)
def test_a_wait_of_nsys_goes_by_its_call(warptrace, name, stream, event, sync_type):
    gpu, host = {"globalPid": NSYS_PROCESS}, {"globalTid": NSYS_PROCESS | 50}
    strings = ["k", "cudaLaunchKernel", "cudaEventRecord", name]
    tables = {"StringIds": [{"id": index, "value": text} for index, text in enumerate(strings)]}
    for step in range(10):
        at, first = 1000 + 1200 * step, 3 * step + 1
        wait = row(at + 8, at + 1015, 7, first + 2, syncType=sync_type, eventId=event, **gpu)
        for table, rows in {
            "*KERNEL": [row(at + 10, at + 1010, 7, first, demangledName=0, **gpu)],
            "*RUNTIME": [
                row(at, at + 5, correlation=first, nameId=1, **host),
                row(at + 5, at + 6, correlation=first + 1, nameId=2, **host),
                row(at + 7, at + 1016, correlation=first + 2, nameId=3, **host),
            ],
            "*CUDA_EVENT": [row(0, 0, 7, first + 1, eventId=3, **gpu)],
            "*SYNCHRONIZATION": [wait | {"streamId": stream}],
        }.items():
            tables.setdefault(table, []).extend(rows)
    report = warptrace.report(traces.write_tables(warptrace.folder / "a", tables))
    assert report["findings"][0]["id"] == "host-sync"
    assert report["kernels"][0]["critical_ns"] == 10_000_000


def test_a_peer_copy_is_on_the_stream_of_its_kernels(warptrace):
    route = {"fromDevice": 0, "inDevice": 0, "toDevice": 1, "inContext": 1, "toContext": 2}
    copy = span("gpu_memcpy", "Memcpy PtoP (Device -> Device)", 3000, 9, 0, 7, stream=7, **route)
    reading = Reading(warptrace, [*busy_gpu(2), copy])
    assert [stream["operations"] for stream in reading.gpu["by_stream"]] == [3]


@pytest.mark.parametrize(
    ("which", "wait", "gpu"),
    [
        (5, None, 0),
        (18, None, 0),
        (19, "cudaDeviceSynchronize", 0),
        (19, "cudaDeviceSynchronize", 3),
        (19, "cudaStreamSynchronize", 0),
    ],
)
def test_an_impossible_duration_is_shortened(warptrace, which, wait, gpu):
    events = busy_gpu(device=gpu)
    events[2 * which + 1]["dur"] = 3_000_000
    reading = Reading(warptrace, events + ([call(wait, 800, 20_210, 99)] if wait else []))
    assert reading.gpu["busy_ns"] == pytest.approx(20e6, rel=0.01)
    assert reading.warnings["impossible-times"].startswith("1 operation")
    assert "Healthy" not in reading.text


def test_stream_order_holds_without_the_calls(warptrace):
    kernels = busy_gpu()[1::2]
    kernels[0]["dur"] = 3_000_000
    assert Reading(warptrace, kernels).gpu["busy_ns"] == pytest.approx(20e6, rel=0.01)


@pytest.mark.parametrize(
    ("launch", "warnings"),
    [("cudaLaunchKernel", ["impossible-times"]), ("cudaLaunchKernelExC", [])],
)
def test_only_dependent_launches_overlap_within_a_stream(warptrace, launch, warnings):
    events = busy_gpu()
    for launched, work in zip(events[::2], events[1::2], strict=True):
        launched["name"], work["dur"] = launch, 1500
    assert list(Reading(warptrace, events).warnings) == warnings


def test_records_that_came_twice_count_once(warptrace):
    reading = Reading(warptrace, 2 * busy_gpu())
    assert (reading.gpu["kernels"], list(reading.warnings)) == (20, ["repeated-records"])


def test_an_impossible_start_is_moved(warptrace):
    events = [{**event, "ts": event["ts"] + 4_000_000} for event in busy_gpu()]
    events[11] |= {"ts": events[11]["ts"] - 3_000_000, "dur": 3_000_998}
    reading = Reading(warptrace, events)
    assert reading.gpu["busy_ns"] == pytest.approx(20e6, rel=0.01)
    assert set(reading.warnings) == {"lost-starts"}


@pytest.mark.parametrize("waited", [10_210, 5])
def test_work_that_outlasts_its_wait_is_reported_and_keeps_its_duration(warptrace, waited):
    # The program may be waiting for another GPU, which the trace does not show.
    reading = Reading(warptrace, [*busy_gpu(), call("cudaDeviceSynchronize", 800, waited, 99)])
    assert "waited for another GPU" in reading.warnings["impossible-times"]
    assert (reading.gpu["kernel_sum_ns"], "Healthy" in reading.text) == (20 * 998_000, False)


@pytest.mark.parametrize(
    ("first", "others", "count"),
    [("cudaLaunchKernel", "cudaLaunchKernelExC", 3), ("cudaGraphLaunch", "cudaLaunchKernel", 9)],
)
def test_dependent_launches_and_graphs_may_be_overtaken(warptrace, first, others, count):
    events = busy_gpu(count)
    for launch in events[::2]:
        launch["name"] = others
    events[0]["name"], events[1]["dur"] = first, 50_000
    reading = Reading(warptrace, events)
    assert (reading.gpu["busy_ns"], reading.warnings) == (50_000_000, {})


def loop_of(launch, recorded):
    events = []
    for step in range(32):
        at, first = 1000 + 1000 * step, 3 * step + 1
        events += [call("cudaLaunchKernel", at, correlation=first)]
        events += [kernel(at + 10, 970, first)] if step in recorded else []
        events += [call(launch, at + 10, correlation=first + 1)] if launch else []
        events += [call("cudaStreamSynchronize", at + 20, 965, first + 2)]
    return events


@pytest.mark.parametrize(
    ("launch", "recorded", "said"),
    [
        (None, range(2), "30 of 32 kernel launches"),
        (None, range(4, 32), "4 of 32 kernel launches"),
        (None, {*range(32)} - {7, 20}, "2 of 32 kernel launches"),
        ("cudaGraphLaunch", range(32), "32 of 32 graph launches"),
        ("cudaMemcpyAsync", range(32), "32 of 32 copy calls"),
    ],
)
def test_launches_without_their_kernels(warptrace, launch, recorded, said):
    reading = Reading(warptrace, loop_of(launch, recorded))
    assert reading.warnings["no-kernel-records"].startswith(said)
    assert "Healthy" not in reading.text


def test_a_failed_launch_and_a_capture_that_began_earlier_are_excused(warptrace):
    captured = [call("cudaLaunchKernel", 10 * at, correlation=500 + at) for at in range(1, 20)]
    events = [*captured, call("cudaStreamEndCapture", 300), *loop_of(None, {*range(32)} - {7})]
    assert Reading(warptrace, events).warnings == {}


def test_launches_that_are_still_queued_at_the_end_are_not_missed(warptrace):
    events = [event for event in busy_gpu(60) if event["ts"] < 20_000]
    assert Reading(warptrace, events).warnings == {}


@pytest.mark.parametrize(
    "values",
    [
        {"grid": [-1, 1, 1]},
        {"grid": [2**40, 1, 1]},
        {"block": [1024, 1024, 1]},
        {"registers per thread": 2**32 + 32},
        {"shared memory": -4},
        {"device": 2**32},
        {"device": -7},
        {"device": 77},
        {"stream": -5},
        {"category": "gpu_memcpy", "bytes": -1},
        {"category": "gpu_memcpy", "bytes": 2**40},
    ],
    ids=str,
)
def test_sizes_and_ids_out_of_range(warptrace, values):
    reading = Reading(warptrace, [*busy_gpu(), kernel(21_000, 998, 0, "odd", **values)])
    assert list(reading.warnings) == ["impossible-values"]
    assert [copies["bytes"] for copies in reading.report["copies"]] in ([], [None])
    assert "Healthy" not in reading.text


def test_rocms_transfers_are_no_kernels(warptrace):
    names = ["MEMORY_COPY_HOST_TO_DEVICE", "matmul", "__amd_rocclr_copyBuffer"]
    names.append("__amd_rocclr_fillBufferAligned")
    reading = Reading(warptrace, [kernel(9 * at, 5, 0, name) for at, name in enumerate(names, 1)])
    assert [reading.gpu[kind] for kind in ["kernels", "copies", "memsets"]] == [1, 2, 1]
    assert {each["direction"] for each in reading.report["copies"]} == {"host to device", "unknown"}


def test_a_return_type_is_not_the_name(warptrace):
    name = "std::enable_if<(((8)>(0)))&&C<Half>::exists, void>::type lib::norm<Half, 8>(Half*, int)"
    reading = Reading(warptrace, busy_gpu(name=name))
    assert reading.report["kernels"][0]["name"] == "norm<Half, 8>"
    assert "-k norm PROGRAM" in reading.text


@pytest.mark.parametrize("opening", ["_Z1f", "_Z1fDp1qI"])
def test_a_name_that_explodes_stays_mangled(warptrace, opening):
    def small_machine():
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
    shift = int("Dp" in opening)
    pair = "S0_" if shift else "S_"
    name = opening + "1pIiiE" + "".join(f"{pair}IS{d}_S{d}_E" for d in digits[shift:]) + "E" * shift
    (warptrace.folder / "trace").write_text(json.dumps([kernel(5, 5, 0, name)]))
    result = warptrace.run("report", "--json", "trace", preexec_fn=small_machine)
    assert json.loads(result.stdout)["kernels"][0]["full_name"] == name


@pytest.mark.parametrize(
    ("shape", "said"),
    [
        ({"block": [192, 1, 1], "registers per thread": 104}, "only 18.8% of"),
        ({"shared memory": 116736}, "only 12.5% of"),
    ],
)
def test_occupancy(warptrace, shape, said):
    (finding,) = Reading(warptrace, busy_gpu(**shape)).report["findings"]
    assert (finding["id"], said in finding["message"]) == ("low-occupancy", True)


def test_batched_copies_and_decompression_of_nsys(warptrace):
    gpu = {"globalPid": NSYS_PROCESS}
    more = {
        "*MEMCPY": [row(100, 110, 7, 1, bytes=4096, copyKind=1, copyCount=16, **gpu)],
        "*MEM_DECOMPRESS": [row(200, 300, 7, 9, sourceBytes=64, numberOfOperations=2, **gpu)],
    }
    report = warptrace.report(traces.write_nsys(warptrace.folder / "a", **more))
    assert (report["devices"][0]["copies"], report["devices"][0]["busy_ns"]) == (18, 161_000)
    counts = {copies["host_memory"]: copies["count"] for copies in report["copies"]}
    assert counts == {"decompression": 2, None: 16}


@pytest.mark.parametrize(("green", "findings"), [(0, ["same-stream"]), (2, [])])
def test_a_kernel_has_only_the_room_of_its_green_context(warptrace, green, findings):
    gpu = {"globalPid": NSYS_PROCESS, "greenContextId": green, **traces.SHAPE}
    host = {"globalTid": NSYS_PROCESS | 50}
    context = {"processId": 50, "deviceId": 1, "contextId": 2, "isGreenContext": 1}
    tables = {
        "StringIds": [{"id": 0, "value": "k"}, {"id": 1, "value": "cudaLaunchKernel"}],
        "*KERNEL": [row(900 * n, 900 * n + 899, 7, n, demangledName=0, **gpu) for n in range(1, 9)],
        "*RUNTIME": [row(800 + n, 801 + n, None, n, nameId=1, **host) for n in range(1, 9)],
        "TARGET_INFO_GPU": [{"id": 1, "smCount": 132}],
        "TARGET_INFO_CUDA_CONTEXT_INFO": [context | {"numMultiprocessors": 16}],
    }
    report = warptrace.report(traces.write_tables(warptrace.folder / "a", tables))
    assert [finding["id"] for finding in report["findings"]] == findings


def chrome(process, **event):
    named = {"ph": "M", "name": "process_name", "pid": 1, "args": {"name": process}}
    work = {"ph": "X", "name": "add", "pid": 1, "tid": 0, "ts": 10, "dur": 300, **event}
    return json.dumps({"traceEvents": [named, work]})


SEGMENTS = {"segments": [{"total_size": 2, "segment_type": "small"}], "device_traces": [[]]}
# What the refusal says the file is, and the way to one that can be read.
OTHER_FORMATS = [
    ("TensorFlow 1", "tf.profiler", chrome("/device:GPU:0/stream:13 Compute", cat="Op")),
    ("rocprof", "torch.profiler", chrome("GPU0", args={"BeginNs": "1", "EndNs": "9"})),
    ("rocprof", "torch.profiler", '"Name","Calls","TotalDurationNs","AverageNs"\n"k",1,5,5\n'),
    ("rocprof", "torch.profiler", '"Kind","Agent_Id","Start_Timestamp"\n"KERNEL_DISPATCH",2,5\n'),
    ("rocprof", "torch.profiler", '{"rocprofiler-sdk-tool": [{"metadata": {}}]}'),
    ("nsys stats", "nsys export", "Time (%),Total Time (ns),Instances,Name\n100.0,5,1,k\n"),
    ("nsys stats", "nsys export", "Start (ns),Duration (ns),CorrId,GrdX,Name\n5,5,1,1,k\n"),
    ("nsys stats", "nsys export", '[{"Time (%)": 100, "Total Time (ns)": 5, "Name": "k"}]'),
    ("nvprof", "nvprof -o", '==7== Profiling result:\n"Start","Duration"\ns,us\n'),
    ("nvprof", "nvprof -o", '"Type","Time(%)","Time","Calls","Avg","Min","Max","Name"\n'),
    ("Nsight Compute", "warptrace record", "NVR\0...."),
    (
        "Nsight Compute",
        "warptrace record",
        '"ID","Process ID","Process Name","Host Name","Kernel Name"\n',
    ),
    ("TensorRT", "trtexec", '[{"count": 5}, {"name": "conv", "timeMs": 1, "averageMs": 0.2}]'),
    ("TensorRT", "trtexec", '[{"startEnqMs": 0, "endEnqMs": 1, "computeMs": 1}]'),
    ("TensorRT", "trtexec", "&&&& RUNNING TensorRT.trtexec [TensorRT v100300] # trtexec\n"),
    ("memory snapshot", "memory_viz", pickle.dumps(SEGMENTS)),
    ("memory snapshot", "memory_viz", json.dumps(SEGMENTS)),
    ("GPU events", "warptrace record", chrome("NPU", cat="device_kernel")),
    ("GPU events", "warptrace record", chrome("Radeon GPU")),
    ("GPU events", "warptrace record", chrome("/device:TPU:0")),
    ("GPU events", "warptrace record", chrome("python", cat="kernel", ph="B")),
    ("not one of PyTorch", "warptrace record", chrome("Browser", cat="toplevel")),
]


@pytest.mark.parametrize(
    ("name", "way", "content"), OTHER_FORMATS, ids=[each[0] for each in OTHER_FORMATS]
)
def test_a_refusal_names_the_format_and_a_way_on(warptrace, name, way, content):
    (warptrace.folder / "f").write_bytes(content.encode() if isinstance(content, str) else content)
    result = warptrace.run("report", "f")
    assert (result.returncode, result.stdout) == (2, "")
    assert name in result.stderr.partition(". ")[0]
    assert way in result.stderr


def test_tables_of_gpu_work_that_we_do_not_read(warptrace):
    vulkan = {"VULKAN_WORKLOAD": [row(1, 9)]}
    report = warptrace.report(traces.write_nsys(warptrace.folder / "both", **vulkan))
    assert "Skipped 1 GPU operation" in report["warnings"][0]["message"]
    traces.write_tables(
        warptrace.folder / "only", {"StringIds": [{"id": 0, "value": ""}], **vulkan}
    )
    result = warptrace.run("report", "only")
    assert (result.returncode, "VULKAN_WORKLOAD" in result.stderr) == (2, True)


def test_counters_without_a_timeline_are_not_called_no_work(warptrace):
    reading = Reading(warptrace, [kernel(5, 5, 0, category="cuda_profiler_range")])
    assert "hardware counters" in reading.warnings["unknown-records"]
    assert "No GPU work" not in reading.text
