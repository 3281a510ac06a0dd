// The groups of columns that the tables of events share.
#pragma once

#include <optional>

#include "analysis/trace_view.h"
#include "columns/column.h"

namespace warptrace {

// A row of a trace's table, as far as it is selected, with its index there.
template <class Event>
struct Numbered : Event {
  Index number = 0;
};

template <class Row>
void add_span(Columns<Row>& columns, const Trace& trace) {
  columns.add("start_ns", [&trace](const Row& row) { return row.start - trace.origin; })
      .add("end_ns", [&trace](const Row& row) { return row.end - trace.origin; })
      .add("duration_ns", [](const Row& row) { return duration(row); });
}

template <class Row, class ProcessOf>
void add_process(Columns<Row>& columns, const Trace& trace, ProcessOf process_of) {
  const auto identity = [&trace, process_of](const Row& row) -> const Identity& {
    return trace.processes[process_of(row)].identity;
  };
  columns.add("host", [&trace, identity](const Row& row) { return trace.text(identity(row).host); })
      .add("rank", [identity](const Row& row) { return known(identity(row).rank, kUnknown); })
      .add("pid", [identity](const Row& row) { return known(identity(row).pid); });
}

// The process, and then the thread or else the GPU and the stream.
template <class Row>
void add_place(Columns<Row>& columns, const Trace& trace) {
  add_process(columns, trace, [&trace](const Row& row) { return trace.process_of(row); });
  if constexpr (requires { &Row::thread; }) {
    columns.add("tid", [&trace](const Row& row) { return trace.threads[row.thread].id; });
  } else {
    columns.add("gpu", [&trace](const Row& row) {
      const auto device = static_cast<Index>(trace.streams[row.stream].device);
      return known(trace.devices[device].properties.ordinal, kUnknown);
    });
    columns.add("stream", [&trace](const Row& row) {
      const std::uint32_t id = trace.streams[row.stream].id;
      return id < kMigrationStream ? std::optional(id) : std::nullopt;
    });
  }
}

}  // namespace warptrace
