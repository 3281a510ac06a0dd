#include "columns/memory_tables.h"

#include "base/units.h"
#include "columns/event_columns.h"
#include "columns/stack_tables.h"

namespace warptrace {
namespace {

// The rows are LineShares that count bytes.
template <class Row>
void add_owner(Columns<Row>& columns, const char* file_key, const char* line_key) {
  columns.add(file_key, &Row::file)
      .add(line_key, [](const Row& row) { return known(row.line); })
      .add("function", &Row::function)
      .add({"bytes", "live", Unit::kBytes}, &Row::bytes)
      .add({"backward_bytes", "from backward", Unit::kBytes}, &Row::in_backward_pass)
      .add("source", [](const Row& row) { return known(row.source); })
      .add("operator", [](const Row& row) { return known(row.operator_name); });
}

template <class Row>
void add_gpu(Columns<Row>& columns, const Trace& trace, auto device_of) {
  const auto gpu = [&trace, device_of](const Row& row) -> const Device& {
    return trace.devices[std::invoke(device_of, row)];
  };
  columns.add("host", [&trace, gpu](const Row& row) { return trace.text(gpu(row).host); })
      .add("gpu", [gpu](const Row& row) { return known(gpu(row).properties.ordinal, kUnknown); });
}

}  // namespace

Columns<LineShare> owner_columns() {
  Columns<LineShare> columns;
  columns.add({"", "Memory at the peak", Unit::kName}, &LineShare::label);
  add_owner(columns, "file", "line");
  return columns;
}

ReportTable owner_table(const GpuMemory& gpu, std::size_t max_rows) {
  Columns<LineShare> columns = owner_columns();
  columns.add({"", "share"}, [live = static_cast<Time>(gpu.peak.live)](const LineShare& row) {
    return format_share(row.time, live);
  });
  const std::span rows = std::span(gpu.owners).first(std::min(gpu.owners.size(), max_rows));
  return {columns.table("owners", rows), 0, gpu.owners.size()};
}

DataTable tensor_table(const TraceView& view) {
  const Trace& trace = view.trace();
  Columns<MemoryBlock> columns;
  columns.add("start_ns", [&trace](const MemoryBlock& row) { return row.start - trace.origin; })
      .add("end_ns", [&view, &trace](const MemoryBlock& row) {
        const bool is_freed =
            row.end < std::min(view.scope().window().end,
                               view.memory_blocks().exit_of(trace.process_of(row)));
        return is_freed ? std::optional(row.end - trace.origin) : std::nullopt;
      });
  add_process(columns, trace, [&trace](const MemoryBlock& row) { return trace.process_of(row); });
  columns
      .add("gpu",
           [&trace](const MemoryBlock& row) {
             return known(trace.devices[trace.device_of(row)].properties.ordinal, kUnknown);
           })
      .add("address", &MemoryBlock::address)
      .add("bytes", &MemoryBlock::bytes)
      .add("for_autograd", &MemoryBlock::is_for_autograd);
  add_stack(columns, view, &MemoryBlock::stack);
  const auto for_each = [&view](const auto& take) {
    const Interval window = view.scope().window();
    const bool is_last_piece = window.end == view.scope().bounds().end;
    view.memory_blocks().for_each([&](const MemoryBlock& block) {
      if (block.source == MemorySource::kTensors && block.start < window.end &&
          block.end >= window.start && (is_last_piece || block.end < window.end))
        take(block);
    });
  };
  return columns.table("tensors", for_each, trace.tensor_allocations.size() / 2);
}

DataTable memory_level_table(const TraceView& view) {
  const Trace& trace = view.trace();
  Columns<MemoryLevel> columns;
  columns.add("time_ns", [&trace](const MemoryLevel& row) { return row.time - trace.origin; });
  add_gpu(columns, trace, [&trace](const MemoryLevel& row) { return trace.device_of(row); });
  columns.add("live_bytes", &MemoryLevel::live)
      .add("cached_bytes", &MemoryLevel::cached)
      .add("library_bytes", &MemoryLevel::libraries);
  return columns.table(
      "memory", [&view](const auto& take) { view.for_each_memory_level(take); },
      trace.tensor_allocations.size() + trace.allocations.size());
}

DataTable all_owners_table(const TraceView& view, const MemorySummary* if_not_its_own) {
  struct Row : LineShare {
    Index device;
    Time peak_time;
  };
  Columns<Row> columns;
  add_gpu(columns, view.trace(), &Row::device);
  columns.add("peak_ns", &Row::peak_time);
  add_owner(columns, "source_file", "source_line");
  const auto for_each = [&view, if_not_its_own](const auto& take) {
    const MemorySummary memory =
        if_not_its_own != nullptr ? *if_not_its_own : summarize_memory(view, false);
    for (const GpuMemory& gpu : memory.gpus) {
      for (const LineShare& owner : gpu.owners) take({owner, gpu.device, gpu.peak_time});
    }
  };
  return columns.table("memory_owners", for_each, 0);
}

}  // namespace warptrace
