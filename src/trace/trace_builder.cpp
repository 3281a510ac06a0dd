#include "trace/trace_builder.h"

#include <algorithm>

#include "base/merge_sort.h"
#include "base/text.h"
#include "trace/clock_alignment.h"
#include "trace/correlation.h"
#include "trace/impossible_times.h"
#include "trace/impossible_values.h"
#include "trace/inherited_damage.h"
#include "trace/lost_starts.h"
#include "trace/operator_names.h"
#include "trace/properties.h"
#include "trace/schema.h"

namespace warptrace {
namespace {

// For each kind of index in a batch, what it is in the trace.
struct IndexMaps {
  std::vector<Index> strings;
  std::vector<Index> streams;
  std::vector<Index> threads;
  std::vector<Index> works;

  template <class Row>
  void apply(std::vector<Row>& rows) const {
    for (Row& row : rows) {
      for_each_column<Row>([&](ColumnId /*id*/, auto member, auto content) {
        if constexpr (content() == Holds::kString) row.*member = strings[row.*member];
        if constexpr (content() == Holds::kStream) row.*member = streams[row.*member];
        if constexpr (content() == Holds::kThread) row.*member = threads[row.*member];
        if constexpr (content() == Holds::kWork) row.*member = works[row.*member];
      });
    }
  }
};

bool is_usable(Time start, Time end) { return -kForever < start && start <= end && end < kForever; }

template <class Row>
void append(Table<Row>& table, const std::vector<Row>& rows) {
  for (const Row& row : rows) table.push_back(row);
}

// A process that is silent, as in a hang, saves nothing, so its recorder knows better how long it
// lived: until it was found dead, or else for as long as the recording goes.
Time end_of_life(SourceId source, const Process& process,
                 const std::vector<const Process*>& recorders) {
  const auto recorder = std::ranges::find_if(recorders, [&](const Process* candidate) {
    return candidate->identity.wall_origin == process.identity.wall_origin &&
           candidate->identity.host == process.identity.host;
  });
  if (process.ended || recorder == recorders.end()) return process.last_time;
  const std::string_view death = (*recorder)->property(concat(property::kDeathTimeOf, source));
  return std::max(process.last_time, parse_number<Time>(death).value_or((*recorder)->last_time));
}

}  // namespace

void TraceBuilder::add(Batch& batch) {
  const Index process = process_for(batch.source);
  Source& source = sources_[process];
  if (!advance(process, batch.sequence)) return;
  accumulate(trace_.damage.unknown_records, batch.unknown_records);
  take_inherited_damage(batch, trace_.damage);

  fold_numbered_ranges(batch);
  translate_indices(batch, process);
  add_descriptions(batch, process);
  add_events(batch, trace_.processes[process]);
  trace_.processes[process].ended = batch.last;
  source.running = batch.running;
  source.open_ranges = batch.open_ranges;
}

void TraceBuilder::skip(SourceId source, std::uint32_t sequence, Time last_time) {
  const Index process = process_for(source);
  advance(process, sequence);
  trace_.is_excerpt = true;
  Time& known = trace_.processes[process].last_time;
  if (is_usable(last_time, last_time)) known = std::max(known, last_time);
}

std::uint64_t TraceBuilder::bytes() const {
  const auto size_of = [](const auto&... tables) {
    return ((tables.size() * sizeof *tables.data()) + ...);
  };
  return string_bytes_ + size_of(trace_.strings, trace_.processes, trace_.streams, trace_.threads,
                                 trace_.works, trace_.operations, trace_.calls, trace_.ranges,
                                 trace_.waits, trace_.event_records, trace_.allocations,
                                 trace_.overheads, trace_.graph_nodes, trace_.untimed,
                                 trace_.samples, trace_.process_samples);
}

// False if the source has passed that number.
bool TraceBuilder::advance(Index process, std::uint32_t sequence) {
  std::uint32_t& next = sources_[process].next_sequence;
  if (sequence < next) return false;
  trace_.damage.missing_chunks += sequence - next;
  next = sequence + 1;
  return true;
}

Index TraceBuilder::process_for(SourceId source) {
  const auto [entry, is_new] = process_by_source_.emplace(source, sources_.size());
  if (is_new) {
    sources_.emplace_back();
    trace_.processes.emplace_back();
  }
  return entry->second;
}

void TraceBuilder::translate_indices(Batch& batch, Index process) {
  IndexMaps maps;
  for (const std::string& text : batch.strings) {
    const std::size_t known = trace_.strings.size();
    maps.strings.push_back(strings_.intern(trace_.strings, text));
    if (maps.strings.back() == known) string_bytes_ += text.size();
  }
  // The three shared tables come first in the schema, and refer only to strings.
  for_each_table([&]<class Row>(TableKind /*kind*/, std::vector<Row> Batch::* table) {
    maps.apply(batch.*table);
    for ([[maybe_unused]] const Row& row : batch.*table) {
      if constexpr (std::is_same_v<Row, Stream>) maps.streams.push_back(merge_stream(row, process));
      if constexpr (std::is_same_v<Row, Thread>) maps.threads.push_back(merge_thread(row, process));
      if constexpr (std::is_same_v<Row, Work>)
        maps.works.push_back(works_.intern(trace_.works, row));
    }
  });
}

Index TraceBuilder::merge_stream(Stream stream, Index process) {
  stream.process = process;
  // Without a context to tell them apart, each device has its own stream of a given id.
  const std::int32_t device = stream.context == 0 ? stream.device : kUnknown;
  const auto [entry, is_new] = stream_by_key_.emplace(
      std::tuple(process, stream.context, stream.id, device), trace_.streams.size());
  if (is_new) trace_.streams.push_back(stream);
  Stream& known = trace_.streams[entry->second];
  if (stream.device != kUnknown) known.device = stream.device;
  if (stream.multiprocessors != 0) known.multiprocessors = stream.multiprocessors;
  if (stream.kind != StreamKind::kUnspecified) {
    known.kind = stream.kind;
    known.priority = stream.priority;
  }
  return entry->second;
}

Index TraceBuilder::merge_thread(Thread thread, Index process) {
  thread.process = process;
  const auto [entry, is_new] =
      thread_by_key_.emplace(std::pair(process, thread.id), trace_.threads.size());
  if (is_new) trace_.threads.push_back(thread);
  if (thread.name != 0) trace_.threads[entry->second].name = thread.name;
  return entry->second;
}

void TraceBuilder::add_descriptions(const Batch& batch, Index process) {
  Process& described = trace_.processes[process];
  if (!batch.identities.empty()) described.identity = batch.identities.back();
  for (const Property& property : batch.properties) {
    described.properties[trace_.strings[property.key]] = trace_.strings[property.value];
  }
  for (const DeviceProperties& device : batch.devices) {
    sources_[process].devices[device.ordinal] = device;
  }
  for (const Notice& notice : batch.notices) {
    const auto [entry, is_new] =
        notice_by_key_.emplace(std::pair(notice.id, notice.message), trace_.notices.size());
    if (is_new) {
      trace_.notices.push_back(notice);
    } else {
      accumulate(trace_.notices[entry->second].count, notice.count);
    }
  }
}

void TraceBuilder::add_events(Batch& batch, Process& process) {
  // Sorting a batch while it is in the cache leaves little for the sort of the whole table.
  const auto add_spans = [&]<class Row>(std::vector<Row>& rows, Table<Row>& table) {
    sort_nearly_sorted(rows, &Row::start);
    for (const Row& row : rows) {
      if (is_usable(row.start, row.end)) {
        table.push_back(row);
        process.last_time = std::max(process.last_time, row.end);
      } else if constexpr (std::is_same_v<Row, Operation>) {
        trace_.untimed.push_back(row);
      } else {
        ++trace_.damage.untimed_host_events;
      }
    }
  };
  const auto add_instants = [&]<class Row>(std::vector<Row>& rows, Table<Row>& table) {
    trace_.damage.untimed_host_events +=
        std::erase_if(rows, [](const Row& row) { return !is_usable(row.time, row.time); });
    append(table, rows);
    for (const Row& row : rows) process.last_time = std::max(process.last_time, row.time);
  };
  add_spans(batch.operations, trace_.operations);
  add_spans(batch.calls, trace_.calls);
  add_spans(batch.ranges, trace_.ranges);
  add_spans(batch.waits, trace_.waits);
  add_spans(batch.overheads, trace_.overheads);
  add_instants(batch.allocations, trace_.allocations);
  add_instants(batch.graph_nodes, trace_.graph_nodes);
  add_instants(batch.samples, trace_.samples);
  add_instants(batch.process_samples, trace_.process_samples);
  append(trace_.event_records, batch.event_records);
  append(trace_.untimed, batch.untimed);
}

void TraceBuilder::add_unfinished() {
  std::vector<const Process*> recorders;
  for (const Process& process : trace_.processes) {
    if (process.identity.role == Role::kRecorder) recorders.push_back(&process);
  }
  std::vector<SourceId> ids(sources_.size());
  for (const auto& [source, process] : process_by_source_) ids[process] = source;
  for (Index index = 0; index < sources_.size(); ++index) {
    Process& process = trace_.processes[index];
    for (const Operation& operation : sources_[index].running) {
      trace_.running.push_back(operation);
      if (is_usable(operation.start, operation.end))
        process.last_time = std::max(process.last_time, operation.end);
    }
    if (sources_[index].open_ranges.empty()) continue;
    const Time end = end_of_life(ids[index], process, recorders);
    for (Range range : sources_[index].open_ranges) {
      range.end = std::max(range.end, end);
      range.is_open = true;
      if (is_usable(range.start, range.end)) trace_.ranges.push_back(range);
    }
  }
}

void TraceBuilder::resolve_green_contexts() {
  std::map<std::pair<Index, std::uint32_t>, std::uint32_t> multiprocessors_by_context;
  for (const Stream& stream : trace_.streams) {
    if (stream.id == kNone && stream.multiprocessors != 0)
      multiprocessors_by_context[{stream.process, stream.context}] = stream.multiprocessors;
  }
  for (Stream& stream : trace_.streams) {
    const auto green = multiprocessors_by_context.find({stream.process, stream.context});
    if (green != multiprocessors_by_context.end()) stream.multiprocessors = green->second;
  }
}

// Turns each stream's ordinal, which only its process understands, into an index of trace_.devices.
void TraceBuilder::resolve_devices() {
  std::map<std::pair<Index, std::uint32_t>, std::int32_t> ordinal_by_context;
  for (const Stream& stream : trace_.streams) {
    if (stream.device != kUnknown)
      ordinal_by_context[{stream.process, stream.context}] = stream.device;
  }
  std::map<std::tuple<StringId, StringId, std::int32_t, std::int32_t>, std::int32_t> device_by_key;
  for (Stream& stream : trace_.streams) {
    if (stream.device == kUnknown) {
      const auto sibling = ordinal_by_context.find({stream.process, stream.context});
      if (sibling != ordinal_by_context.end()) stream.device = sibling->second;
    }
    const auto& described = sources_[stream.process].devices;
    const auto found = described.find(stream.device);
    const Device device{.properties = found != described.end()
                                          ? found->second
                                          : DeviceProperties{.ordinal = stream.device},
                        .host = trace_.processes[stream.process].identity.host};
    const StringId uuid = device.properties.uuid;
    // Without a UUID, nothing says that two ranks mean the same GPU by the same number.
    // Without a host either, that goes for any two processes.
    const std::int32_t owner = device.host == 0 ? static_cast<std::int32_t>(stream.process)
                                                : trace_.processes[stream.process].identity.rank;
    const auto [entry, is_new] = device_by_key.emplace(
        std::tuple(device.host, uuid, uuid == 0 ? stream.device : 0, uuid == 0 ? owner : 0),
        trace_.devices.size());
    if (is_new) trace_.devices.push_back(device);
    // A sampler knows less of a GPU than CUDA does, and numbers it differently.
    DeviceProperties& known = trace_.devices[static_cast<Index>(entry->second)].properties;
    if (known.multiprocessors == 0 && device.properties.multiprocessors != 0)
      known = device.properties;
    stream.device = entry->second;
  }
}

void TraceBuilder::align() {
  std::vector<Identity> identities;
  for (const Process& process : trace_.processes) identities.push_back(process.identity);
  const ClockAlignment alignment = align_clocks(identities);
  trace_.origin = alignment.origin;
  if (std::ranges::all_of(alignment.shifts, [](Time shift) { return shift == 0; })) return;

  const auto shift_rows = [&]<class Row>(Table<Row>& table) {
    for (Row& row : table) {
      Time shift = 0;
      if constexpr (requires { row.thread; }) {
        shift = alignment.shifts[trace_.threads[row.thread].process];
      } else {
        shift = alignment.shifts[trace_.streams[row.stream].process];
      }
      if constexpr (HasSpan<Row>) {
        row.start = shifted(row.start, shift);
        row.end = shifted(row.end, shift);
      } else {
        row.time = shifted(row.time, shift);
      }
    }
  };
  [&](auto&... tables) {
    (shift_rows(tables), ...);
  }(trace_.operations, trace_.running, trace_.calls, trace_.ranges, trace_.waits, trace_.overheads,
    trace_.allocations, trace_.graph_nodes, trace_.samples, trace_.process_samples);
  for (Index index = 0; index < trace_.processes.size(); ++index) {
    Process& process = trace_.processes[index];
    const Time shift = alignment.shifts[index];
    if (process.last_time != -kForever) process.last_time = shifted(process.last_time, shift);
    if (!wall_start(process.identity)) continue;
    process.identity.wall_origin = alignment.wall_origin;
    process.identity.start = shifted(process.identity.start, shift);
  }
}

// On a clock that counts from 1970, a time of 0 means that it is missing: an operation's start, or
// the origin of a file that was cut before it could say.
void TraceBuilder::mend_time_zero() {
  constexpr Time kYear = Time{365} * 24 * 3600 * kSecond;
  Table<Operation>& operations = trace_.operations;
  const bool has_calls = !trace_.calls.empty();
  const Time typical = operations.empty() ? 0 : operations[operations.size() / 2].start;
  if (typical < 10 * kYear && (!has_calls || trace_.calls[0].start < 10 * kYear)) return;
  operations.erase_if([this](const Operation& operation) {
    if (operation.start == 0) trace_.untimed.push_back(operation);
    return operation.start == 0;
  });
  if (trace_.origin != 0) return;
  trace_.origin = std::min(operations.empty() ? kForever : operations[0].start,
                           has_calls ? trace_.calls[0].start : kForever);
}

Trace TraceBuilder::finish() && {
  add_unfinished();
  align();
  resolve_devices();
  resolve_green_contexts();
  sort_nearly_sorted(trace_.operations, &Operation::start);
  sort_nearly_sorted(trace_.calls, &Call::start);
  mend_time_zero();
  sort_nearly_sorted(trace_.ranges, &Range::start);
  sort_nearly_sorted(trace_.waits, &Wait::start);
  sort_nearly_sorted(trace_.overheads, &Overhead::start);
  sort_nearly_sorted(trace_.allocations, &Allocation::time);
  sort_nearly_sorted(trace_.graph_nodes, &GraphNode::time);
  {
    CallFinder finder(trace_);
    link_operations_to_calls(trace_, finder);
    classify_waits_by_call(trace_, finder);
  }
  mend_lost_starts(trace_);
  repair_impossible_times(trace_);
  discard_impossible_values(trace_);
  return std::move(trace_);
}

}  // namespace warptrace
