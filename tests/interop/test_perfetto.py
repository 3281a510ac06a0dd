"""Decodes the export with Google's protobuf library, and pairs its events as Perfetto does."""

import csv
import io
from collections import Counter, defaultdict

import pytest
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

from support.foreign_traces import on_gpu, span, write_kineto
from support.places import CASES, ROOT

# From Perfetto's trace.proto. "*" marks a repeated field.
MESSAGES = {
    "Trace": "1 *Packet packet",
    "Packet": "8 uint64 timestamp, 10 uint32 sequence, 11 Event event, 12 Interned interned, "
    "13 uint32 flags, 60 Track track",
    "Track": "1 uint64 uuid, 2 string name, 5 uint64 parent, 8 Counter counter",
    "Event": "9 int32 type, 10 uint64 name, 11 uint64 track, 30 int64 value, 47 *fixed64 flows, "
    "48 *fixed64 flow_ends",
    "Interned": "2 *Name names",
    "Name": "1 uint64 iid, 2 string text",
    "Counter": "1 int32 type",
}
BEGIN, END, INSTANT, COUNTER = 1, 2, 3, 4


def decode(data):
    file = descriptor_pb2.FileDescriptorProto(name="trace.proto")
    for name, fields in MESSAGES.items():
        message = file.message_type.add(name=name)
        for number, kind, field_name in map(str.split, fields.split(", ")):
            field = message.field.add(name=field_name, number=int(number))
            field.label = field.LABEL_REPEATED if "*" in kind else field.LABEL_OPTIONAL
            if (kind := kind.lstrip("*")) in MESSAGES:
                field.type, field.type_name = field.TYPE_MESSAGE, f".{kind}"
            else:
                field.type = getattr(field, f"TYPE_{kind.upper()}")
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    trace = message_factory.MessageFactory(pool).GetPrototype(pool.FindMessageTypeByName("Trace"))
    return trace.FromString(data).packet


class Timeline:
    def __init__(self, data):
        packets = decode(data)
        assert [packet.flags for packet in packets] == [1] + [2] * (len(packets) - 1)
        tracks, names = {0: None}, {}
        for packet in packets:
            assert packet.sequence != 0
            names |= {name.iid: name.text for name in packet.interned.names}
            if packet.HasField("track"):
                assert (packet.track.parent in tracks, packet.track.uuid in tracks) == (True, False)
                tracks[packet.track.uuid] = packet.track
            else:
                assert packet.event.track in tracks
                assert packet.event.type in {END, COUNTER} or packet.event.name in names

        self.slices, self.counters = Counter(), defaultdict(list)
        stacks, sources, targets = defaultdict(list), {}, {}
        for packet in sorted(packets, key=lambda packet: packet.timestamp):
            event, now = packet.event, packet.timestamp
            sources |= dict.fromkeys(event.flows, (names.get(event.name), now))
            targets |= dict.fromkeys(event.flow_ends, (names.get(event.name), now))
            if event.type in {BEGIN, INSTANT}:
                stacks[event.track].append((names[event.name], now))
            if event.type in {END, INSTANT}:
                self.slices[(*stacks[event.track].pop(), now)] += 1
            if event.type == COUNTER:
                assert tracks[event.track].HasField("counter")
                self.counters[tracks[event.track].name].append((now, event.value))
        assert (sources.keys(), any(stacks.values())) == (targets.keys(), False)
        self.arrows = Counter((sources[flow], targets[flow]) for flow in sources)


def export(warptrace, trace):
    assert warptrace.run("export", trace, "-o", "out.pftrace").returncode == 0
    return Timeline((warptrace.folder / "out.pftrace").read_bytes())


def test_overlaps_arrows_and_counters(warptrace):
    more = [
        on_gpu("kernel", "overlaps", 130, 30, correlation=2),
        on_gpu("kernel", "touches", 150, 5),
        on_gpu("kernel", "empty", 155, 0),
        span("user_annotation", "straddles", 180, 30),
    ]
    timeline = export(warptrace, write_kineto(warptrace.folder / "trace", more=more))
    wanted = [("spin", 30, 60), ("overlaps", 40, 70), ("touches", 60, 65), ("empty", 65, 65)]
    for name, start, end in [*wanted, ("step", 0, 100), ("straddles", 90, 120)]:
        assert timeline.slices[name, 1000 * start, 1000 * end] == 1
    launched = {work for (_, time), (work, _) in timeline.arrows if time == 15_000}
    assert launched == {"spin", "overlaps"}
    running = dict(timeline.counters["kernels running"])
    assert running == {30_000: 1, 40_000: 2, 50_000: 3, 60_000: 3, 65_000: 2, 70_000: 1, 80_000: 0}
    assert timeline.counters["bytes allocated"] == [(13_000, 2048)]


@pytest.mark.parametrize(
    "trace",
    [
        ROOT / "tests" / "fixtures" / "format-1.0.wtr",
        CASES / "traces" / "kineto-b200.json.gz",
        CASES / "traces" / "nsys-2026-2gpu-nccl-nvtx.sqlite.gz",
    ],
    ids=lambda path: path.name,
)
def test_every_slice_is_found_with_its_times(warptrace, trace):
    if not trace.exists():
        pytest.skip("no real traces: set WARPTRACE_CASES")
    expected, launched = Counter(), 0
    for table in ["kernels", "copies", "calls", "ranges"]:
        text = warptrace.run("export", trace, "--format=csv", "--table", table, "-o-").stdout
        for row in csv.DictReader(io.StringIO(text)):
            name = row.get("name", f"{row.get('kind')} {row.get('direction')}".strip())
            expected[name, int(row["start_ns"]), int(row["end_ns"])] += 1
            launched += bool(row.get("call_id"))
    timeline = export(warptrace, trace)
    assert timeline.slices == expected
    assert timeline.arrows.total() == launched > 0
