"""Tiny files in other tools' formats. Each holds the same work, whose figures are FIGURES.

In microseconds:   stream 7   copy 100-110   spin 120-150
                   stream 9                      nccl 140-170   memset 180-181
"""

import json
import sqlite3
import struct
from contextlib import closing

FIGURES = {
    "id": 1,
    "kernels": 2,
    "copies": 1,
    "memsets": 1,
    "streams": 2,
    "span_ns": 81_000,
    "busy_ns": 61_000,
    "kernel_ns": 50_000,
    "kernel_sum_ns": 60_000,
    "concurrent_kernel_ns": 10_000,
    "max_concurrent_kernels": 2,
    "copy_ns": 10_000,
    "communication_ns": 30_000,
    "communication_hidden_ns": 10_000,
}
EPOCH = 1_700_000_000 * 10**9
US = 1000


def figures(report):
    return [{key: device[key] for key in FIGURES} for device in report["devices"]]


def span(category, name, ts, dur, pid=50, tid=50, **args):
    event = {"ph": "X", "cat": category, "name": name, "pid": pid, "tid": tid, "ts": ts, "dur": dur}
    return {**event, "args": args}


def on_gpu(category, name, ts, dur, stream=7, correlation=0, **args):
    where = {"device": 1, "context": 1, "stream": stream, "correlation": correlation}
    return span(category, name, ts, dur, 1, stream, **where, **args)


def kineto(rank=0, more=(), **metadata):
    shape = {"grid": [8, 2, 1], "block": [128, 1, 1], "registers per thread": 40}
    waits_on = {"wait_on_stream": 7, "wait_on_cuda_event_record_corr_id": 5}
    memory = {"Device Type": 1, "Device Id": 1, "Bytes": 512, "Total Allocated": 2048}
    events = [
        span("user_annotation", "step", 90, 100),
        span("cpu_op", "aten::mm", 104, 6),
        span("cuda_runtime", "cudaMemcpyAsync", 95, 2, correlation=1),
        span("cuda_runtime", "cudaLaunchKernel", 105, 3, correlation=2),
        span("cuda_driver", "cuLaunchKernel", 112, 3, correlation=3),
        on_gpu("gpu_memcpy", "Memcpy HtoD (Pageable -> Device)", 100, 10, 7, 1, bytes=4096),
        on_gpu("kernel", "spin", 120, 30, 7, 2, **shape),
        {"ph": "f", "id": 2, "pid": 1, "tid": 7, "ts": 120, "cat": "ac2g", "name": "ac2g"},
        on_gpu("kernel", "ncclDevKernel_AllReduce", 140, 30, 9, 3),
        on_gpu("gpu_memset", "Memset (Device)", 180, 1, 9, 4, bytes=16),
        on_gpu("cuda_sync", "Stream Wait Event", 116, 1, 9, 6, wait_on_cuda_event_id=3, **waits_on),
        on_gpu("gpu_user_annotation", "step", 100, 81),
        {**span("cpu_instant_event", "[memory]", 103, 0, **memory), "ph": "i"},
        {"ph": "M", "name": "process_name", "pid": 50, "tid": 0, "args": {"name": "python"}},
        *more,
    ]
    return {
        "schemaVersion": 1,
        "deviceProperties": [{"id": 1, "name": "Test GPU", "numSms": 12}],
        "distributedInfo": {"backend": "nccl", "rank": rank},
        "traceEvents": events,
        "baseTimeNanoseconds": EPOCH,
        **metadata,
    }


def write_kineto(path, **options):
    path.write_text(json.dumps(kineto(**options)))
    return path


def write_old_kineto(path):
    """A bare list with the first spellings, and times since 1970."""
    spellings = {"kernel": "Kernel", "gpu_memcpy": "Memcpy", "gpu_memset": "Memset"}
    spellings |= {"cuda_runtime": "Runtime", "cuda_driver": "Runtime", "cpu_op": "Operator"}
    events = [event for event in kineto()["traceEvents"] if event.get("cat") in spellings]
    for event in events:
        event.update(cat=spellings[event["cat"]], ts=event["ts"] + EPOCH // US)
        if event["args"].pop("stream", None):
            event["tid"] = f"stream {event['tid']}"
    path.write_text(json.dumps(events))
    return path


def write_xla(path):
    def named(kind, name, pid, tid=0):
        return {"ph": "M", "name": f"{kind}_name", "pid": pid, "tid": tid, "args": {"name": name}}

    def event(name, ts, dur, pid, tid, **args):
        return {"ph": "X", "name": name, "pid": pid, "tid": tid, "ts": ts, "dur": dur, "args": args}

    shape = "regs:40 static_shared:0 dynamic_shared:0 grid:8,2,1 block:128,1,1"
    copy = "kind_src:pageable kind_dst:device size:4096"
    events = [
        event("MemcpyH2D", 100, 10, 2, 3, memcpy_details=copy),
        event("spin", 120, 30, 2, 3, kernel_details=shape, correlation_id="2"),
        event("ncclKernel", 140, 30, 2, 4, kernel_details="regs:1"),
        event("Memset", 180, 1, 2, 4, Memset_details="kind:device num_bytes:16"),
        event("spin", 120, 30, 2, 99, kernel_details=shape),
        event("spin", 105, 3, 701, 5, correlation_id="2"),
        event("step", 90, 100, 701, 5),
        named("process", "/device:GPU:1", 2),
        named("process", "/host:CPU", 701),
        named("thread", "Stream #7(Compute)", 2, 3),
        named("thread", "Stream #9(Compute)", 2, 4),
        named("thread", "XLA Ops", 2, 99),
        {},
    ]
    path.write_text(json.dumps({"displayTimeUnit": "ns", "traceEvents": events}))
    return path


def write_tables(path, tables):
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA page_size = 512")
        for name, rows in tables.items():
            table = name.replace("*", "CUPTI_ACTIVITY_KIND_")
            columns = list(dict.fromkeys(key for row in rows for key in row))
            database.execute(f"CREATE TABLE {table}({', '.join(columns)})")
            database.executemany(
                f"INSERT INTO {table} VALUES({', '.join('?' * len(columns))})",
                [[row.get(column) for column in columns] for row in rows],
            )
        database.commit()
    return path


def row(start, end, stream=None, correlation=0, origin=0, **more):
    times = {"start": origin + start * US, "end": origin + end * US, "correlationId": correlation}
    return times | ({"deviceId": 1, "contextId": 1, "streamId": stream} if stream else {}) | more


SHAPE = {"gridX": 8, "gridY": 2, "gridZ": 1, "blockX": 128, "blockY": 1, "blockZ": 1}
NSYS_PROCESS = 1 << 48 | 50 << 24


def write_nsys(path, **more):
    gpu, host = {"globalPid": NSYS_PROCESS}, {"globalTid": NSYS_PROCESS | 50}
    strings = ["spin(int)", "ncclKernel", "cudaLaunchKernel_v7000", "step"]
    tables = {
        "StringIds": [{"id": index, "value": text} for index, text in enumerate(strings)],
        "*KERNEL": [
            row(120, 150, 7, 2, demangledName=0, **SHAPE, **gpu),
            row(140, 170, 9, 3, demangledName=1, **gpu),
        ],
        "*MEMCPY": [row(100, 110, 7, 1, bytes=4096, copyKind=1, srcKind=0, dstKind=2, **gpu)],
        "*MEMSET": [row(180, 181, 9, 4, bytes=16, **gpu)],
        "*RUNTIME": [row(105, 108, correlation=2, nameId=2, **host)],
        "*SYNCHRONIZATION": [row(116, 117, 9, 6, syncType=2, eventId=3, **gpu) | {"deviceId": 0}],
        "NVTX_EVENTS": [row(90, 190, eventType=59, textId=3, **host)],
        "TARGET_INFO_GPU": [{"id": 0, "name": "Test GPU"}, {"id": 1, "name": "Unused GPU"}],
        "TARGET_INFO_CUDA_DEVICE": [{"gpuId": n, "cudaId": 1 - n, "pid": 50} for n in (0, 1)],
        "TARGET_INFO_CUDA_STREAM": [
            {"processId": 50, "contextId": 1, "streamId": stream, "flag": flag}
            for stream, flag in [(7, 3), (9, 2)]
        ],
        "TARGET_INFO_SESSION_START_TIME": [{"utcEpochNs": EPOCH}],
    }
    return write_tables(path, tables | more)


def write_nvprof(path):
    def marker(flags, time, name):
        fields = {"flags": flags, "timestamp": EPOCH + time * US, "id": 1, "name": name}
        return fields | {"objectId": struct.pack("<IiI", 50, -5, 0)}

    strings = ["-- null --", "_Z4spini", "_Z10ncclKernelv", "step", "Test GPU"]
    tables = {
        "StringTable": [{"_id_": index, "value": text} for index, text in enumerate(strings)],
        "*CONCURRENT_KERNEL": [
            row(120, 150, 7, 2, EPOCH, name=1, **SHAPE),
            row(140, 170, 9, 3, EPOCH, name=2),
        ],
        "*MEMCPY": [row(100, 110, 7, 1, EPOCH, bytes=4096, copyKind=1, srcKind=1, dstKind=3)],
        "*MEMSET": [row(180, 181, 9, 4, EPOCH, bytes=16)],
        "*RUNTIME": [row(105, 108, None, 2, EPOCH, cbid=211, processId=50, threadId=-5)],
        "*MARKER": [marker(2, 90, 3), marker(4, 190, 0)],
        "*DEVICE": [{"id": 1, "name": 4}],
    }
    return write_tables(path, tables)


WRITERS = {
    "kineto": write_kineto,
    "old-kineto": write_old_kineto,
    "xla": write_xla,
    "nsys": write_nsys,
    "nvprof": write_nvprof,
}
