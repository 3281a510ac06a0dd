#include "formats/sqlite/cupti_rows.h"

#include "formats/cupti_values.h"

namespace warptrace {
namespace {

// Nsight Systems has written device 0 into all of these rows. Their context knows better.
Stream stream_by_context(const SqliteRow& row) {
  Stream stream = stream_in(row);
  if (stream.context != 0) stream.device = kUnknown;
  return stream;
}

}  // namespace

Stream stream_in(const SqliteRow& row) {
  return {.device = row.ordinal("deviceId"),
          .context = row.u32("contextId"),
          .id = static_cast<std::uint32_t>(row.number("streamId", kNone))};
}

Work kernel_in(const SqliteRow& row) {
  return {.grid_x = row.u32("gridX"),
          .grid_y = row.u32("gridY"),
          .grid_z = row.u32("gridZ"),
          .block_x = row.u32("blockX"),
          .block_y = row.u32("blockY"),
          .block_z = row.u32("blockZ"),
          .cluster_blocks = row.u32("clusterX") * row.u32("clusterY") * row.u32("clusterZ"),
          .registers = row.u32("registersPerThread"),
          .static_shared_bytes = row.u32("staticSharedMemory"),
          .dynamic_shared_bytes = row.u32("dynamicSharedMemory"),
          .local_bytes = row.u32("localMemoryPerThread")};
}

Work copy_in(const SqliteRow& row) {
  Work work{.bytes = row.u64("bytes"),
            .kind = WorkKind::kCopy,
            .direction = cupti_values::copy_direction(row.number("copyKind"))};
  if (work.direction == CopyDirection::kPeer) {
    work.peer_from = row.ordinal("srcDeviceId");
    work.peer_to = row.ordinal("dstDeviceId");
  }
  return work;
}

void add_operation(ImportedProcess& process, const SqliteRow& row, Work work) {
  work.graph_node = row.u64("graphNodeId");
  // A node's id has its graph's in the upper half, which is all that older files say.
  work.graph = static_cast<std::uint32_t>(
      row.number("graphId", static_cast<std::int64_t>(work.graph_node >> 32)));
  process.add(
      Operation{.start = row.number("start", kForever),  // unusable, so that NULL is no time
                .end = row.number("end"),
                .correlation = row.u32("correlationId"),
                .stream = process.stream(stream_in(row)),
                .work = process.work(work)});
}

void add_wait(ImportedProcess& process, const SqliteRow& row, WaitKind kind, std::uint32_t event) {
  process.add(Wait{.start = row.number("start"),
                   .end = row.number("end"),
                   .correlation = row.u32("correlationId"),
                   .stream = process.stream(stream_by_context(row)),
                   .event = event == kNone ? 0 : event,
                   .kind = kind});
}

void add_event_record(ImportedProcess& process, const SqliteRow& row) {
  process.add(EventRecord{.correlation = row.u32("correlationId"), .event = row.u32("eventId")},
              stream_by_context(row));
}

}  // namespace warptrace
