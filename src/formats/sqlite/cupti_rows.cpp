#include "formats/sqlite/cupti_rows.h"

#include <algorithm>
#include <array>

#include "base/spelling.h"
#include "base/text.h"
#include "formats/cupti_values.h"
#include "formats/narrowing.h"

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
  return {.device = narrow_ordinal(row.number("deviceId", kUnknown)),
          .context = row.u32("contextId"),
          .id = narrow_stream_id(row.number("streamId", kNone))};
}

Work kernel_in(const SqliteRow& row) {
  const auto size = [&row](const char* column) { return narrow_size(row.number(column)); };
  return {.grid_x = size("gridX"),
          .grid_y = size("gridY"),
          .grid_z = size("gridZ"),
          .block_x = size("blockX"),
          .block_y = size("blockY"),
          .block_z = size("blockZ"),
          .cluster_blocks = row.u32("clusterX") * row.u32("clusterY") * row.u32("clusterZ"),
          .registers = size("registersPerThread"),
          .static_shared_bytes = size("staticSharedMemory"),
          .dynamic_shared_bytes = size("dynamicSharedMemory"),
          .local_bytes = row.u32("localMemoryPerThread")};
}

Work copy_in(const SqliteRow& row) {
  Work work{.bytes = row.u64("bytes"),
            .batched = batch_size(row.u64("copyCount")),
            .kind = WorkKind::kCopy,
            .direction = cupti_values::copy_direction(row.number("copyKind"))};
  if (work.direction == CopyDirection::kPeer) {
    work.peer_from = row.ordinal("srcDeviceId");
    work.peer_to = row.ordinal("dstDeviceId");
  }
  return work;
}

void add_operation(ImportedProcess& process, const SqliteRow& row, Work work,
                   std::uint32_t green_multiprocessors) {
  Stream stream = stream_in(row);
  stream.multiprocessors = green_multiprocessors;
  work.graph_node = row.u64("graphNodeId");
  // A node's id has its graph's in the upper half, which is all that older files say.
  work.graph = static_cast<std::uint32_t>(
      row.number("graphId", static_cast<std::int64_t>(work.graph_node >> 32)));
  process.add(
      Operation{.start = row.number("start", kForever),  // unusable, so that NULL is no time
                .end = row.number("end"),
                .correlation = row.u32("correlationId"),
                .stream = process.stream(stream),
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

void account_for_unread_work(SqliteReader& database, ImportedProcess& process, bool has_work) {
  constexpr std::array kTablesOfWork = {"CUPTI_ACTIVITY_KIND_*KERNEL*",
                                        "CUPTI_ACTIVITY_KIND_*MEMCPY*",
                                        "CUPTI_ACTIVITY_KIND_*MEMSET*", "*_WORKLOAD"};
  for (const std::string& table : database.unscanned_tables()) {
    const auto matches = [&](const char* pattern) { return matches_wildcard(table, pattern); };
    const bool is_plain =
        std::ranges::all_of(table, [](char c) { return is_alphanumeric(c) || c == '_'; });
    if (!is_plain || std::ranges::none_of(kTablesOfWork, matches)) continue;
    std::uint64_t rows = 0;
    database.scan(table, {}, [&rows](const SqliteRow& /*row*/) { ++rows; });
    if (rows == 0) continue;
    if (!has_work) {
      throw Error(
          concat("its GPU work is in the table ", table, ", which warptrace does not read"),
          "warptrace reads CUDA work that the host launched. Open the file in the tool that "
          "made it.");
    }
    process.add_notice("unknown-records",
                       concat("Skipped {count} GPU operation(s) in the table ", table,
                              ", so the GPU did more than is shown."),
                       rows);
  }
}

}  // namespace warptrace
