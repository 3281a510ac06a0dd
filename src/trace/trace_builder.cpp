#include "trace/trace_builder.h"

#include <algorithm>

#include <array>
#include "base/merge_sort.h"
#include "base/text.h"
#include "trace/clock_alignment.h"
#include "trace/correlation.h"
#include "trace/impossible_times.h"
#include "trace/impossible_values.h"
#include "trace/inherited_damage.h"
#include "trace/job_ranks.h"
#include "trace/lost_starts.h"
#include "trace/operator_names.h"
#include "trace/process_lives.h"
#include "trace/properties.h"
#include "trace/stacks/repeated_launches.h"
#include "trace/stacks/sample_owners.h"
#include "trace/stacks/stacks_from_ranges.h"
#include "trace/traced_time.h"

namespace warptrace {
namespace {

// For each kind of index in a batch, what it is in the trace.
class IndexMaps {
 public:
  std::vector<Index>& operator[](Holds target) { return maps_[static_cast<std::size_t>(target)]; }

  template <class Row>
  void apply(std::vector<Row>& rows) {
    for (Row& row : rows) {
      for_each_column<Row>([&](ColumnId /*id*/, auto member, auto content) {
        if constexpr (is_index(content())) row.*member = (*this)[content()][row.*member];
      });
    }
  }

 private:
  std::array<std::vector<Index>, static_cast<std::size_t>(Holds::kCount)> maps_;
};

// Reports keep a name in several forms, and a row of figures with it.
std::uint64_t bytes_of_name(std::string_view text) { return 3 * text.size() + 400; }

bool is_usable(Time start, Time end) { return -kForever < start && start <= end && end < kForever; }

template <class Rows>
void sort_by_time(Rows& rows) {
  sort_nearly_sorted(rows, [](const Rows::value_type& row) { return start_of(row); });
}

}  // namespace

TraceBuilder::TraceBuilder(const Trace& earlier) {
  const auto with_own_strings = [&]<class Row>(Row row) {
    for_each_column<Row>([&](ColumnId /*id*/, auto member, auto content) {
      if constexpr (content() == Holds::kString) row.*member = intern(earlier.text(row.*member));
    });
    return row;
  };
  for (const Process& process : earlier.processes) process_for(process.source);
  for (const Device& device : earlier.devices) {
    trace_.devices.push_back(
        {with_own_strings(device.properties), intern(earlier.text(device.host)), device.owner});
  }
  for (Stream stream : earlier.streams) {
    stream.device = stream.ordinal;
    merge(stream, stream.process);
  }
  for (const Thread& thread : earlier.threads) merge(with_own_strings(thread), thread.process);
  for (const CallFrame& frame : earlier.frames)
    frames_.intern(trace_.frames, with_own_strings(frame));
}

void TraceBuilder::add(Batch& batch) {
  const Index process = process_for(batch.source);
  Source& source = sources_[process];
  if (!advance(process, batch)) return;
  accumulate(trace_.damage.unknown_records, batch.unknown_records);
  take_inherited_damage(batch, trace_.damage);

  fold_numbered_ranges(batch);
  translate_indices(batch, process);
  for_each_description_table(
      [&](auto /*table*/, const auto& rows) {
        for (const auto& row : rows) describe(row, process);
      },
      batch);
  if (batch.keyframe_time) start_no_earlier(trace_.processes[process], *batch.keyframe_time);
  translate_stacks(batch, source);
  add_events(batch, trace_.processes[process]);
  trace_.processes[process].ended = batch.last;
  for_each_state_table([](auto /*table*/, const auto& rows, auto& kept) { kept = rows; }, batch,
                       source.state);
}

void TraceBuilder::note_skipped(SourceId source, Time last_time) {
  const Index process = process_for(source);
  Time& known = trace_.processes[process].last_time;
  if (is_usable(last_time, last_time)) known = std::max(known, last_time);
}

std::uint64_t TraceBuilder::bytes() const {
  std::uint64_t total = string_bytes_ + trace_.strings.size() * sizeof(std::string) +
                        trace_.processes.size() * sizeof(Process) +
                        trace_.frames.size() * sizeof(CallFrame);
  const auto add_size = [&total](auto /*table*/, const auto& rows) {
    total += rows.size() * sizeof *rows.data();
  };
  for_each_shared_table(add_size, trace_);
  for_each_event_table(add_size, trace_);
  return total;
}

// False if the source has passed the batch's number. Only a keyframe that opens a source is news.
bool TraceBuilder::advance(Index process, const Batch& batch) {
  std::uint32_t& next = sources_[process].next_sequence;
  if (batch.sequence < next || (batch.keyframe_time && batch.sequence > 0)) return false;
  trace_.damage.missing_chunks += batch.sequence - next;
  next = batch.sequence + 1;
  return true;
}

StringId TraceBuilder::intern(std::string_view text) {
  const std::size_t known = trace_.strings.size();
  const StringId id = strings_.intern(trace_.strings, text);
  if (id == known) string_bytes_ += bytes_of_name(text);
  return id;
}

Index TraceBuilder::process_for(SourceId source) {
  const auto [entry, is_new] = process_by_source_.emplace(source, sources_.size());
  if (is_new) {
    sources_.emplace_back();
    trace_.processes.emplace_back().source = source;
  }
  return entry->second;
}

void TraceBuilder::translate_indices(Batch& batch, Index process) {
  IndexMaps maps;
  for (const std::string& text : batch.strings) maps[Holds::kString].push_back(intern(text));
  for_each_table(
      [&]<class Table>(Table /*table*/, auto& rows) {
        maps.apply(rows);
        if constexpr (requires { Table::kHolds; }) {
          for (const auto& row : rows) maps[Table::kHolds].push_back(merge(row, process));
        }
      },
      batch);
}

Index TraceBuilder::merge(const Work& work, Index /*process*/) {
  return works_.intern(trace_.works, work);
}

Index TraceBuilder::merge(Stream stream, Index process) {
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

Index TraceBuilder::merge(Thread thread, Index process) {
  thread.process = process;
  const auto [entry, is_new] =
      thread_by_key_.emplace(std::pair(process, thread.id), trace_.threads.size());
  if (is_new) trace_.threads.push_back(thread);
  if (thread.name != 0) trace_.threads[entry->second].name = thread.name;
  return entry->second;
}

void TraceBuilder::describe(const Identity& identity, Index process) {
  trace_.processes[process].identity = identity;
}

void TraceBuilder::describe(const Property& property, Index process) {
  trace_.processes[process].properties[trace_.strings[property.key]] =
      trace_.strings[property.value];
}

void TraceBuilder::describe(const DeviceProperties& device, Index process) {
  sources_[process].devices[device.ordinal] = device;
}

// A frame whose callers were lost with their chunk is left out, and its stacks are unknown.
void TraceBuilder::describe(CallFrame frame, Index process) {
  Source& source = sources_[process];
  const StackId id = std::exchange(frame.id, 0);
  const StackId caller = std::exchange(source.last_frame, id) == id ? id : frame.caller;
  const auto known = source.stacks.find(caller);
  if (id == 0 || (caller != 0 && known == source.stacks.end())) return;
  frame.caller = caller == 0 ? 0 : known->second;
  source.stacks[id] = frames_.intern(trace_.frames, frame);
}

void TraceBuilder::translate_stacks(Batch& batch, const Source& source) {
  for_each_event_table(
      [&]<class Row>(auto /*table*/, std::vector<Row>& rows) {
        if constexpr (requires { &Row::stack; }) {
          for (Row& row : rows) {
            if (row.stack == 0) continue;
            const auto known = source.stacks.find(row.stack);
            row.stack = known == source.stacks.end() ? 0 : known->second;
          }
        }
      },
      batch);
}

void TraceBuilder::describe(const Notice& notice, Index /*process*/) {
  const auto [entry, is_new] =
      notice_by_key_.emplace(std::pair(notice.id, notice.message), trace_.notices.size());
  if (is_new) {
    trace_.notices.push_back(notice);
  } else {
    accumulate(trace_.notices[entry->second].count, notice.count);
  }
}

void TraceBuilder::add_events(Batch& batch, Process& process) {
  const auto add_rows = [&]<class Kind, class Row>(Kind /*table*/, std::vector<Row>& rows,
                                                   Table<Row>& all) {
    // Sorting a batch while it is in the cache leaves little for the sort of the whole table.
    if constexpr (Kind::kOrder == RowOrder::kByTime) sort_by_time(rows);
    for (const Row& row : rows) {
      if constexpr (Kind::kOrder == RowOrder::kUntimed) {
        all.push_back(row);
      } else if (is_usable(start_of(row), end_of(row))) {
        all.push_back(row);
        process.last_time = std::max(process.last_time, end_of(row));
      } else if constexpr (std::is_same_v<Row, Operation>) {
        trace_.untimed.push_back(row);
      } else {
        ++trace_.damage.untimed_host_events;
      }
    }
  };
  for_each_event_table(add_rows, batch, trace_);
}

void TraceBuilder::add_unfinished(const Operation& running, Time /*end_of_life*/) {
  trace_.running.push_back(running);
}

void TraceBuilder::add_unfinished(Range open, Time end_of_life) {
  open.end = std::max(open.end, end_of_life);
  open.is_open = true;
  if (is_usable(open.start, open.end)) trace_.ranges.push_back(open);
}

void TraceBuilder::add_unfinished() {
  const ProcessLives lives(trace_);
  for (Index index = 0; index < sources_.size(); ++index) {
    Process& process = trace_.processes[index];
    process.runs_on = lives.runs_on(process);
    const BatchTables<Vector>& state = sources_[index].state;
    for (const Operation& operation : state.running) {
      if (is_usable(operation.start, operation.end))
        process.last_time = std::max(process.last_time, operation.end);
    }
    for_each_state_table(
        [&](auto /*table*/, const auto& rows) {
          if (rows.empty()) return;
          const Time end = lives.end_of(process);
          for (const auto& row : rows) add_unfinished(row, end);
        },
        state);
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
  const auto key_of = [](const Device& device) {
    const StringId uuid = device.properties.uuid;
    return std::tuple(device.host, uuid, uuid == 0 ? device.properties.ordinal : 0, device.owner);
  };
  std::map<decltype(key_of({})), std::int32_t> device_by_key;
  for (const Device& device : trace_.devices)
    device_by_key.emplace(key_of(device), device_by_key.size());
  for (Stream& stream : trace_.streams) {
    if (stream.device == kUnknown) {
      const auto sibling = ordinal_by_context.find({stream.process, stream.context});
      if (sibling != ordinal_by_context.end()) stream.device = sibling->second;
    }
    const auto& described = sources_[stream.process].devices;
    const auto found = described.find(stream.device);
    Device device{.properties = found != described.end()
                                    ? found->second
                                    : DeviceProperties{.ordinal = stream.device},
                  .host = trace_.processes[stream.process].identity.host};
    // Without a UUID, nothing says that two ranks mean the same GPU by the same number.
    // Without a host either, that goes for any two processes.
    const std::int32_t owner = device.host == 0 ? static_cast<std::int32_t>(stream.process)
                                                : trace_.processes[stream.process].identity.rank;
    if (device.properties.uuid == 0) device.owner = owner;
    const auto [entry, is_new] = device_by_key.emplace(key_of(device), trace_.devices.size());
    if (is_new) trace_.devices.push_back(device);
    // A sampler knows less of a GPU than CUDA does, and numbers it differently.
    DeviceProperties& known = trace_.devices[static_cast<Index>(entry->second)].properties;
    if (known.multiprocessors == 0 && device.properties.multiprocessors != 0)
      known = device.properties;
    stream.ordinal = std::exchange(stream.device, entry->second);
  }
}

void TraceBuilder::align() {
  std::vector<Identity> identities;
  for (const Process& process : trace_.processes) identities.push_back(process.identity);
  const ClockAlignment alignment = align_clocks(identities);
  trace_.origin = alignment.origin;
  find_traced_time(trace_, alignment.shifts);
  if (std::ranges::all_of(alignment.shifts, [](Time shift) { return shift == 0; })) return;

  const auto shift_rows = [&]<class Row>(Table<Row>& table) {
    for (Row& row : table) {
      const Time shift = alignment.shifts[trace_.process_of(row)];
      if constexpr (HasSpan<Row>) {
        row.start = shifted(row.start, shift);
        row.end = shifted(row.end, shift);
      } else {
        row.time = shifted(row.time, shift);
      }
    }
  };
  for_each_event_table(
      [&]<class Kind>(Kind /*table*/, auto& rows) {
        if constexpr (Kind::kOrder != RowOrder::kUntimed) shift_rows(rows);
      },
      trace_);
  shift_rows(trace_.running);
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
void TraceBuilder::repair_time_zero() {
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

// Returns whether all the work is from exported selections. That was checked and repaired before it
// was trimmed, and its notices say so.
bool TraceBuilder::adopt_excerpts() {
  bool are_all = true;
  for (Process& process : trace_.processes) {
    const std::string_view excerpt = process.property(property::kExcerpt);
    trace_.is_excerpt |= !excerpt.empty();
    process.omits_work = excerpt == property::kExcerptWithHoles;
    are_all &= !excerpt.empty();
  }
  return are_all;
}

Trace TraceBuilder::finish(Interval loaded) && {
  add_unfinished();
  take_ranks_from_communicators(trace_);
  assign_stack_samples(trace_);
  align();
  resolve_devices();
  resolve_green_contexts();
  for_each_event_table(
      []<class Kind>(Kind /*table*/, auto& rows) {
        if constexpr (Kind::kOrder == RowOrder::kByTime) sort_by_time(rows);
      },
      trace_);
  repair_time_zero();
  trace_.loaded = shifted(loaded, trace_.origin);
  {
    CallFinder finder(trace_);
    link_operations_to_calls(trace_, finder);
    classify_waits_by_call(trace_, finder);
  }
  if (!adopt_excerpts()) {
    repair_lost_starts(trace_);
    repair_impossible_times(trace_);
    discard_impossible_values(trace_);
    repeat_launch_stacks(trace_);
  }
  add_stacks_from_ranges(trace_, strings_, frames_);
  link_allocations_to_stacks(trace_);
  return std::move(trace_).freeze();
}

}  // namespace warptrace
