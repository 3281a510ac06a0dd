#include "report/memory_json.h"

#include "columns/memory_tables.h"
#include "report/json_report.h"

namespace warptrace {
namespace {

void write_owners(JsonWriter& json, std::span<const LineShare> owners) {
  const DataTable table = owner_columns().table("owners", owners);
  json.key("owners").array([&] {
    table.for_each_row([&](std::span<const Cell> cells) {
      json.object([&] { write_members(json, table, cells); });
    });
  });
}

void write_shares(JsonWriter& json, const MemoryShares& shares, std::string_view closed_pool) {
  json.field("live_bytes", shares.live);
  json.field("cached_bytes", closed_pool.empty() ? std::optional(shares.cached) : std::nullopt);
  json.field("other_bytes", shares.other());
  json.field("library_bytes", shares.libraries);
  json.field("context_bytes", shares.contexts);
  json.field("other_process_bytes", shares.other_processes);
  json.field("capacity_bytes", shares.capacity);
}

void write_figures(JsonWriter& json, const GpuMemory& gpu) {
  json.field("peak_bytes", gpu.peak.live);
  json.field("growth_bytes_per_step", gpu.growth_per_step);
  write_owners(json, gpu.owners);
  json.field("peak_ns", gpu.peak_time);
  json.field("end_bytes", gpu.end.live);
  json.field("end_cached_bytes",
             gpu.closed_pool.empty() ? std::optional(gpu.end.cached) : std::nullopt);
  json.field("full_at_step", gpu.full_at_step);
  json.key("at_peak").object([&] { write_shares(json, gpu.peak, gpu.closed_pool); });
  json.field("closed_pool", known(gpu.closed_pool));
}

}  // namespace

void write_memory(JsonWriter& json, const MemorySummary& memory) {
  write_figures(json, *memory.fullest());
  json.field("peak_pinned_bytes", memory.peak_pinned);
  json.key("devices").objects(memory.gpus, [&](const GpuMemory& gpu) {
    json.field("id", known(gpu.gpu, kUnknown));
    json.field("uuid", known(gpu.uuid));
    json.field("host", known(gpu.host));
    json.field("file", known(gpu.file));
    write_figures(json, gpu);
  });
}

void write_shortage_members(JsonWriter& json, const MemoryShortage& shortage) {
  json.field("cause", shortage.cause);
  json.field("gpu", known(shortage.gpu, kUnknown));
  json.field("requested_bytes", shortage.requested);
  write_shares(json, shortage.shares, shortage.closed_pool);
  json.field("largest_cached_block_bytes", shortage.largest_cached_block);
  json.field("closed_pool", known(shortage.closed_pool));
  write_owners(json, shortage.owners);
}

}  // namespace warptrace
