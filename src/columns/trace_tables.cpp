#include "columns/trace_tables.h"

#include <memory>
#include <string>

#include "analysis/names.h"
#include "columns/collective_table.h"
#include "columns/event_columns.h"
#include "columns/memory_tables.h"
#include "columns/report_tables.h"
#include "columns/sample_table.h"
#include "columns/stack_tables.h"
#include "columns/words.h"
#include "trace/clock_alignment.h"
#include "trace/counters.h"

namespace warptrace {
namespace {

using OperationRow = Numbered<Operation>;

// Gives a text for each work. Each is made once, when it is first needed.
auto text_by_work(const Trace& trace, std::string (*make)(const Trace&, const Work&)) {
  const auto texts = std::make_shared<std::vector<std::optional<std::string>>>(trace.works.size());
  return [&trace, make, texts](const Operation& operation) -> std::string_view {
    std::optional<std::string>& text = (*texts)[operation.work];
    return text ? *text : text.emplace(make(trace, trace.work_of(operation)));
  };
}

// A graph has a work for each node, but far fewer names.
auto full_names(const Trace& trace) {
  const auto texts =
      std::make_shared<std::vector<std::optional<std::string>>>(trace.strings.size());
  return [&trace, texts](const Operation& operation) -> std::string_view {
    const StringId name = trace.work_of(operation).name;
    std::optional<std::string>& text = (*texts)[name];
    return text ? *text : text.emplace(demangle(trace.text(name)));
  };
}

// Makes a getter of an operation from one of its work.
auto of_work(const Trace& trace, auto get) {
  return [&trace, get](const Operation& operation) { return get(trace.work_of(operation)); };
}

template <class Event>
DataTable host_table(std::string_view name, const Columns<Numbered<Event>>& columns,
                     const TraceView& view, const SharedRows<Event>& events) {
  const auto for_each = [&view, &events](const auto& take) {
    for (Index index = 0; index < events.size(); ++index) {
      if (const std::optional<Event> part = view.scope().clip(events[index])) take({*part, index});
    }
  };
  return columns.table(name, for_each, events.size());
}

void add_operation(Columns<OperationRow>& columns, const TraceView& view, const RowIds& ids) {
  const Trace& trace = view.trace();
  columns.add("kind", of_work(trace, [](const Work& work) { return word_for(work.kind); }));
  add_span(columns, trace);
  add_place(columns, trace);
  columns.add("correlation", [](const Operation& row) { return known(row.correlation); })
      .add("call_id", [&view, &ids](const Operation& row) { return ids.of_call(view, row.call); })
      .add("graph", of_work(trace, [](const Work& work) { return known(work.graph); }));
}

DataTable operation_table(std::string_view name, Columns<OperationRow>& columns,
                          const TraceView& view, const RowIds& ids, bool of_kernels) {
  const Trace& trace = view.trace();
  const auto for_each = [&trace, of_kernels](const auto& take) {
    for (Index index = 0; index < trace.operations.size(); ++index) {
      const Operation& operation = trace.operations[index];
      if (computes(trace.work_of(operation).kind) == of_kernels) take({operation, index});
    }
  };
  columns.add("id", [&ids](const OperationRow& row) { return ids.of_operation(row.number); });
  add_stack(columns, view,
            [&view](const Operation& row) { return view.call_sites().stack_of(row); });
  return columns.table(name, for_each, trace.operations.size());
}

DataTable kernel_table(const TraceView& view, const RowIds& ids) {
  const Trace& trace = view.trace();
  Columns<OperationRow> columns;
  columns.add("name", text_by_work(trace, label_of));
  add_operation(columns, view, ids);
  for (const auto& [key, member] : {std::pair("grid_x", &Work::grid_x),
                                    {"grid_y", &Work::grid_y},
                                    {"grid_z", &Work::grid_z},
                                    {"block_x", &Work::block_x},
                                    {"block_y", &Work::block_y},
                                    {"block_z", &Work::block_z},
                                    {"registers", &Work::registers}}) {
    columns.add(
        key, of_work(trace, [number = member](const Work& work) { return known(work.*number); }));
  }
  columns.add("shared_bytes", of_work(trace, shared_bytes_of)).add("full_name", full_names(trace));
  return operation_table("kernels", columns, view, ids, true);
}

DataTable copy_table(const TraceView& view, const RowIds& ids) {
  const Trace& trace = view.trace();
  Columns<OperationRow> columns;
  add_operation(columns, view, ids);
  columns.add("bytes", of_work(trace, [](const Work& work) { return known(work.bytes); }))
      .add("direction", of_work(trace, [](const Work& work) { return word_for(work.direction); }))
      .add("source", of_work(trace, [](const Work& work) { return word_for(work.from); }))
      .add("destination", of_work(trace, [](const Work& work) { return word_for(work.to); }))
      .add("count", of_work(trace, copies_in));
  return operation_table("copies", columns, view, ids, false);
}

DataTable allocation_table(const TraceView& view) {
  const Trace& trace = view.trace();
  Columns<Numbered<Allocation>> columns;
  columns.add("time_ns", [&trace](const Allocation& row) { return row.time - trace.origin; });
  add_place(columns, trace);
  columns.add("address", &Allocation::address)
      .add("bytes", &Allocation::bytes)
      .add("memory", [](const Allocation& row) { return word_for(row.kind); });
  add_stack(columns, view, &Allocation::stack);
  return host_table("allocations", columns, view, trace.allocations);
}

DataTable sample_table(const TraceView& view) {
  const Trace& trace = view.trace();
  const auto for_each = [&view, &trace](const auto& take) {
    for (const Sample& sample : trace.samples) {
      if (!view.scope().clip(sample)) continue;
      const Identity& source = trace.processes[trace.process_of(sample)].identity;
      const Device& device = trace.devices[static_cast<Index>(trace.streams[sample.stream].device)];
      // A source without a date was moved to the trace's origin.
      const Time shift =
          wall_start(source) ? source.wall_origin : shifted(source.start, -trace.origin);
      take({sample, shifted(sample.time, shift), device.properties.ordinal,
            trace.text(device.properties.name), trace.text(device.properties.uuid),
            trace.text(device.host)});
    }
  };
  return sample_columns().table("samples", for_each, trace.samples.size());
}

DataTable counter_table(const TraceView& view) {
  const Trace& trace = view.trace();
  const auto device_of = [&trace](const CounterSample& row) -> const Device& {
    return trace.devices[trace.device_of(row)];
  };
  Columns<CounterSample> columns;
  add_span(columns, trace);
  columns
      .add("host", [&trace, device_of](
                       const CounterSample& row) { return trace.text(device_of(row).host); })
      .add("gpu", [device_of](const CounterSample& row) {
        return known(device_of(row).properties.ordinal, kUnknown);
      });
  for (const Counter& counter : kCounters)
    columns.add({counter.key}, [&counter](const CounterSample& row) { return counter.of(row); });
  const auto for_each = [&view](const auto& take) {
    for (const CounterSample& sample : view.trace().counter_samples) {
      if (view.scope().clip(sample)) take(sample);
    }
  };
  return columns.table("counters", for_each, trace.counter_samples.size());
}

DataTable call_table(const TraceView& view, const RowIds& ids) {
  const Trace& trace = view.trace();
  Columns<Numbered<Call>> columns;
  columns
      .add("id", [&view, &ids](const Numbered<Call>& row) { return ids.of_call(view, row.number); })
      .add("name", [&trace](const Call& row) { return trace.text(row.name); });
  add_span(columns, trace);
  add_place(columns, trace);
  columns.add("correlation", [](const Call& row) { return known(row.correlation); })
      .add("result", &Call::result);
  add_stack(columns, view, &Call::stack);
  return host_table("calls", columns, view, trace.calls);
}

DataTable range_table(const TraceView& view, const RowIds& ids) {
  const Trace& trace = view.trace();
  Columns<Numbered<Range>> columns;
  columns.add("name", [&trace](const Range& row) { return trace.text(row.name); })
      .add("kind", [](const Range& row) { return word_for(row.kind); });
  add_span(columns, trace);
  add_place(columns, trace);
  columns.add("domain", [&trace](const Range& row) { return trace.text(row.domain); })
      .add("open", &Range::is_open)
      .add("id",
           [&view, &ids](const Numbered<Range>& row) { return ids.of_range(view, row.number); });
  return host_table("ranges", columns, view, trace.ranges);
}

template <class Event>
Columns<Numbered<Event>> kind_and_place(const Trace& trace) {
  Columns<Numbered<Event>> columns;
  columns.add("kind", [](const Event& row) { return word_for(row.kind); });
  add_span(columns, trace);
  add_place(columns, trace);
  return columns;
}

DataTable wait_table(const TraceView& view) {
  return host_table("waits",
                    kind_and_place<Wait>(view.trace())
                        .add("correlation", [](const Wait& row) { return known(row.correlation); })
                        .add("event", [](const Wait& row) { return known(row.event); }),
                    view, view.trace().waits);
}

DataTable overhead_table(const TraceView& view) {
  return host_table("overheads", kind_and_place<Overhead>(view.trace()), view,
                    view.trace().overheads);
}

DataTable process_table(const TraceView& view) {
  const Trace& trace = view.trace();
  Columns<Index> columns;
  add_process(columns, trace, std::identity{});
  columns.add("command",
              [&trace](Index row) { return trace.text(trace.processes[row].identity.command); });
  columns.add("origin_unix_ns", [&trace](Index row) {
    const Identity& identity = trace.processes[row].identity;
    return known(wall_start(identity) ? shifted(trace.origin, identity.wall_origin) : 0);
  });
  const auto for_each = [&trace](const auto& take) {
    for (Index index = 0; index < trace.processes.size(); ++index) {
      if (trace.processes[index].identity.role != Role::kRecorder) take(index);
    }
  };
  return columns.table("processes", for_each, 0);
}

DataTable stream_table(const TraceView& view) {
  struct Row {
    Index stream;
    const DeviceProperties& gpu;
  };
  const Trace& trace = view.trace();
  Columns<Row> columns;
  add_place(columns, trace);
  columns.add("kind", [&trace](const Row& row) { return word_for(trace.streams[row.stream].kind); })
      .add("gpu_name", [&trace](const Row& row) { return trace.text(row.gpu.name); })
      .add("gpu_uuid", [&trace](const Row& row) { return trace.text(row.gpu.uuid); })
      .add("multiprocessors", [](const Row& row) { return known(row.gpu.multiprocessors); })
      .add("memory_bytes", [](const Row& row) { return known(row.gpu.memory_bytes); });
  const auto for_each = [&trace](const auto& take) {
    for (Index index = 0; index < trace.streams.size(); ++index) {
      const Stream& stream = trace.streams[index];
      if (stream.id != kNone)
        take({index, trace.devices[static_cast<Index>(stream.device)].properties});
    }
  };
  return columns.table("streams", for_each, 0);
}

DataTable warning_table(const TraceView& view, const Report* of_pieces) {
  const auto for_each = [&view, of_pieces](const auto& take) {
    for (const Warning& warning : of_pieces != nullptr ? of_pieces->warnings : view.warnings())
      take(warning);
  };
  return Columns<Warning>()
      .add("warning", &Warning::id)
      .add("message", &Warning::message)
      .table("warnings", for_each, 0);
}

DataTable finding_table(const TraceView& view, const Report* report) {
  const auto for_each = [&view, report](const auto& take) {
    const std::vector<Finding> findings =
        report != nullptr ? report->findings : make_report(view).findings;
    for (const Finding& finding : findings) take(finding);
  };
  Columns<Finding> columns = finding_columns();
  add_evidence(columns);
  const auto place = [](auto member) {
    return [member](const Finding& row) {
      return row.where.empty() ? std::nullopt : known(row.where.front().*member);
    };
  };
  columns.add("step_saving_ns", &Finding::step_saving)
      .add("source_file", place(&SourceLine::file))
      .add("source_line", place(&SourceLine::line))
      .add("function", place(&SourceLine::function));
  return columns.table("findings", for_each, 0);
}

// A row for each cause of each gap.
DataTable idle_table(const TraceView& view, const RowIds& ids) {
  struct Row : Interval {
    Index stream;  // of the operation that ends the gap
    Index next;
    std::string_view cause;
    Time time;
  };
  const Trace& trace = view.trace();
  Columns<Row> columns;
  columns.add("cause", &Row::cause)
      .add("duration_ns", &Row::time)
      .add("gap_start_ns", [&trace](const Row& row) { return row.start - trace.origin; })
      .add("gap_end_ns", [&trace](const Row& row) { return row.end - trace.origin; });
  add_place(columns, trace);
  const auto for_each = [&view, &trace](const auto& take) {
    const IdleCauses& idle = view.idle_causes();
    idle.for_each([&](Interval gap, Index next, IdleCause /*main*/) {
      const IdleTimes times = idle.explain(gap, trace.operations[next]);
      for (std::size_t cause = 0; cause < times.size(); ++cause) {
        if (times[cause] != 0)
          take({gap, trace.operations[next].stream, next, kIdleCauseNames[cause], times[cause]});
      }
    });
  };
  return columns.add("next_id", [&ids](const Row& row) { return ids.of_operation(row.next); })
      .table("idle", for_each, trace.operations.size());
}

// A row for each operation and each name among its ranges.
DataTable kernel_range_table(const TraceView& view, const RowIds& ids) {
  struct Row : OperationRow {
    Index range;
  };
  const Trace& trace = view.trace();
  const auto for_each = [&view, &trace](const auto& take) {
    const RangeInstances& instances = view.range_instances();
    RangesByName ranges(trace, instances);
    for (Index index = 0; index < trace.operations.size(); ++index) {
      const Operation& operation = trace.operations[index];
      for (const Index range : ranges.of(instances.of(operation)))
        take({{operation, index}, range});
    }
  };
  return Columns<Row>()
      .add("name", [&trace](const Row& row) { return trace.text(trace.ranges[row.range].name); })
      .add("kind", of_work(trace, [](const Work& work) { return word_for(work.kind); }))
      .add("duration_ns", [](const Row& row) { return duration(row); })
      .add("kernel_id", [&ids](const Row& row) { return ids.of_operation(row.number); })
      .add("range_id", [&view, &ids](const Row& row) { return ids.of_range(view, row.range); })
      .table("kernel_ranges", for_each, trace.ranges.empty() ? 0 : trace.operations.size());
}

}  // namespace

std::vector<DataTable> trace_tables(const TraceView& view, const Report* report,
                                    const RowIds* given) {
  static const RowIds kIndices;
  const RowIds& ids = given != nullptr ? *given : kIndices;
  const Report* of_pieces = given != nullptr ? report : nullptr;
  return {kernel_table(view, ids),
          copy_table(view, ids),
          allocation_table(view),
          sample_table(view),
          call_table(view, ids),
          range_table(view, ids),
          wait_table(view),
          overhead_table(view),
          process_table(view),
          stream_table(view),
          warning_table(view, of_pieces),
          finding_table(view, report),
          idle_table(view, ids),
          kernel_range_table(view, ids),
          frame_table(view),
          stack_sample_table(view),
          counter_table(view),
          tensor_table(view),
          memory_level_table(view),
          all_owners_table(view, of_pieces != nullptr ? &of_pieces->memory : nullptr),
          collective_table(view, ids)};
}

std::vector<std::string> trace_table_names() {
  const TraceView empty({});
  std::vector<std::string> names;
  for (const DataTable& table : trace_tables(empty)) names.emplace_back(table.name);
  return names;
}

bool is_about_whole_run(const DataTable& table) {
  constexpr std::string_view kNames[] = {"processes", "streams", "warnings",
                                         "findings",  "frames",  "memory_owners"};
  return std::ranges::count(kNames, table.name) > 0;
}

}  // namespace warptrace
