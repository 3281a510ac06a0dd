#include "export/perfetto_exporter.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "analysis/derived/running_kernels.h"
#include "analysis/names.h"
#include "base/merge_sort.h"
#include "base/text.h"
#include "export/packet_writer.h"
#include "export/row_counter.h"
#include "trace/counters.h"
#include "trace/metrics.h"
#include "trace/range_order.h"

namespace warptrace {
namespace {

// Slices on one track must nest, so those that overlap otherwise are spread over several.
class Lanes {
 public:
  Lanes(TrackId parent, std::string name, std::int32_t order, bool may_nest)
      : parent_(parent), name_(std::move(name)), order_(order), may_nest_(may_nest) {}

  // In order of their start.
  TrackId place(PacketWriter& out, Time start, Time end) {
    for (auto& [track, open] : lanes_) {
      while (!open.empty() && open.back() <= start) open.pop_back();
      if (!open.empty() && (!may_nest_ || end > open.back())) continue;
      open.push_back(end);
      return track;
    }
    return lanes_.emplace_back(out.track(parent_, name_, order_), std::vector{end}).first;
  }

 private:
  TrackId parent_;
  std::string name_;
  std::int32_t order_;
  bool may_nest_;
  std::vector<std::pair<TrackId, std::vector<Time>>> lanes_;  // with the ends of the open slices
};

std::string describe(const Trace& trace, const Identity& process) {
  return concat(process.rank == kUnknown ? "" : concat(", rank ", process.rank),
                process.host == 0 ? "" : concat(" on ", trace.text(process.host)));
}

struct Plot {
  TrackId track = 0;
  std::uint64_t bytes = 0;
};

}  // namespace

// What lasts from piece to piece. The maps go by device, stream or thread.
struct PerfettoExporter::Tracks {
  explicit Tracks(OutputFile& file) : out(file) {}

  PacketWriter out;
  std::optional<Time> zero;
  bool has_content = false;
  std::uint64_t names = 0;   // the ids that earlier pieces have used
  std::uint64_t arrows = 0;  // likewise
  std::map<Index, TrackId> gpus;
  std::map<Index, TrackId> processes;
  std::map<std::string, int> uses_of_name;
  std::map<Index, Lanes> streams;
  std::map<std::pair<Index, bool>, Lanes> threads;
  std::map<Index, TrackId> running;
  std::map<Index, std::array<Plot, 3>> memory;
  std::map<Index, std::array<TrackId, kMetrics.size()>> samples;
  std::map<Index, std::array<TrackId, kCounters.size()>> counters;
};

namespace {

// Perfetto drops what has a negative time.
Time earliest_time(const Trace& trace) {
  Time zero = trace.origin;
  if (!trace.operations.empty()) zero = std::min(zero, trace.operations[0].start);
  if (!trace.calls.empty()) zero = std::min(zero, trace.calls[0].start);
  if (!trace.ranges.empty()) zero = std::min(zero, trace.ranges[0].start);
  if (!trace.allocations.empty()) zero = std::min(zero, trace.allocations[0].time);
  if (!trace.allocator_totals.empty()) zero = std::min(zero, trace.allocator_totals[0].time);
  for (const Sample& sample : trace.samples) zero = std::min(zero, sample.time);
  return zero;
}

class SliceWriter {
 public:
  SliceWriter(const TraceView& view, PerfettoExporter::Tracks& tracks, const Progress& progress)
      : view_(view),
        scope_(view.scope()),
        trace_(view.trace()),
        tracks_(tracks),
        out_(tracks.out),
        counter_(progress, trace_.operations.size() + trace_.calls.size() + trace_.ranges.size()),
        zero_(tracks.zero ? *tracks.zero : tracks.zero.emplace(earliest_time(trace_))) {}

  void run() {
    write_operations();
    write_running_kernels();
    write_memory();
    write_samples();
    write_counters();
    write_ranges();
    write_calls();
    tracks_.has_content |= !trace_.operations.empty() || !trace_.samples.empty();
    tracks_.names += trace_.strings.size() + trace_.works.size();
    tracks_.arrows += trace_.operations.size();
  }

 private:
  TrackId gpu_track(const Stream& stream) {
    TrackId& track = tracks_.gpus[static_cast<Index>(stream.device)];
    if (track != 0) return track;
    const DeviceProperties& gpu = trace_.devices[static_cast<Index>(stream.device)].properties;
    const std::string name =
        concat("GPU ", gpu.ordinal, describe(trace_, trace_.processes[stream.process].identity),
               gpu.name == 0 ? "" : ": ", trace_.text(gpu.name));
    return track = out_.track(0, unique(name), 0);
  }

  // Perfetto would merge two groups of one name.
  std::string unique(const std::string& name) {
    const int uses = ++tracks_.uses_of_name[name];
    return uses == 1 ? name : concat(name, " (", uses, ")");
  }

  Lanes& thread_lanes(Index index, bool of_calls) {
    const auto known = tracks_.threads.find({index, of_calls});
    if (known != tracks_.threads.end()) return known->second;
    const Thread& thread = trace_.threads[index];
    const Identity& process = trace_.processes[thread.process].identity;
    TrackId& parent = tracks_.processes[thread.process];
    if (parent == 0) {
      parent = out_.track(0, unique(concat("Process ", process.pid, describe(trace_, process))), 0);
    }
    const std::string name = concat("thread ", thread.id, thread.name == 0 ? "" : " ",
                                    trace_.text(thread.name), of_calls ? ": calls" : ": ranges");
    const auto order = static_cast<std::int32_t>(2 * index + (of_calls ? 1 : 0));
    return tracks_.threads.try_emplace({index, of_calls}, parent, name, order, true).first->second;
  }

  Lanes stream_lanes(const Stream& stream) {
    const std::uint32_t pid = trace_.processes[stream.process].identity.pid;
    const std::string name =
        concat(stream.kind == StreamKind::kMigration ? "migration" : concat("stream ", stream.id),
               trace_.processes.size() > 1 ? concat(" of pid ", pid) : "");
    return {gpu_track(stream), name, static_cast<std::int32_t>(stream.id & INT32_MAX), false};
  }

  TrackSlice slice_in(Lanes& lanes, const auto& row) {
    counter_.count();
    return {.track = lanes.place(out_, row.start, row.end),
            .start = row.start - zero_,
            .end = row.end - zero_};
  }

  // They last until the next call.
  std::span<const std::pair<std::string_view, std::string_view>> texts_of(StackId stack) {
    const CallSites& sites = view_.call_sites();
    if (stack == 0) return {};
    line_ =
        sites.line_of(stack) == kNone ? "" : sites.lines()[sites.line_of(stack)].with_function();
    texts_ = {{{"line", line_}, {"operator", trace_.text(sites.operator_of(stack))}}};
    return texts_;
  }

  // An operation's arrow has its index plus 1. Names of works follow those of the strings.
  void write_operations() {
    std::vector<std::string> labels;
    for (const Work& work : trace_.works) labels.push_back(label_of(trace_, work));
    std::map<Index, Lanes>& streams = tracks_.streams;
    std::uint64_t number = 0;
    for (const Operation& operation : trace_.operations) {
      auto lanes = streams.find(operation.stream);
      if (lanes == streams.end()) {
        lanes =
            streams.emplace(operation.stream, stream_lanes(trace_.streams[operation.stream])).first;
      }
      const Work& work = trace_.work_of(operation);
      const std::pair<std::string_view, std::uint64_t> details[] = {
          {"correlation", operation.correlation},
          {"bytes", work.bytes},
          {"copies", work.batched},
          {"blocks", std::uint64_t{work.grid_x} * work.grid_y * work.grid_z},
          {"threads", std::uint64_t{work.block_x} * work.block_y * work.block_z},
          {"registers", work.registers},
          {"graph", work.graph}};
      TrackSlice slice = slice_in(lanes->second, operation);
      slice.name_id = tracks_.names + 1 + trace_.strings.size() + operation.work;
      slice.name = labels[operation.work];
      slice.details = details;
      slice.texts = texts_of(view_.call_sites().stack_of(operation));
      ++number;
      if (operation.call != kNone && scope_.clip(trace_.calls[operation.call])) {
        slice.flow_in = tracks_.arrows + number;
        launches_.push_back(std::uint64_t{operation.call} << 32 | number);
      }
      out_.slice(slice);
    }
  }

  void write_calls() {
    sort_nearly_sorted(launches_, std::identity{});
    const std::uint64_t* launch = launches_.begin();
    std::vector<std::uint64_t> flows;
    for (Index index = 0; index < trace_.calls.size(); ++index) {
      const std::optional<Call> selected = scope_.clip(trace_.calls[index]);
      if (!selected) continue;
      const Call& call = *selected;
      flows.clear();
      for (; launch != launches_.end() && *launch >> 32 == index; ++launch) {
        flows.push_back(tracks_.arrows + (*launch & UINT32_MAX));
      }
      const std::pair<std::string_view, std::uint64_t> details[] = {
          {"correlation", call.correlation}, {"result", call.result}};
      TrackSlice slice = slice_in(thread_lanes(call.thread, true), call);
      slice.name_id = tracks_.names + 1 + std::uint64_t{call.name};
      slice.name = trace_.text(call.name);
      slice.details = details;
      slice.texts = texts_of(call.stack);
      slice.flows_out = flows;
      out_.slice(slice);
    }
  }

  void write_ranges() {
    for (const Index index : ranges_outer_first(trace_)) {
      const std::optional<Range> selected = scope_.clip(trace_.ranges[index]);
      if (!selected) continue;
      const Range& range = *selected;
      TrackSlice slice = slice_in(thread_lanes(range.thread, false), range);
      slice.is_instant = range.kind == RangeKind::kMark;
      slice.name_id = tracks_.names + 1 + std::uint64_t{range.name};
      slice.name = trace_.text(range.name);
      const std::pair<std::string_view, std::uint64_t> details[] = {{"still open", range.is_open}};
      slice.details = details;
      out_.slice(slice);
    }
  }

  void write_running_kernels() {
    for_each_running_count(trace_, [&](Index device, Time time, std::size_t count) {
      TrackId& track = tracks_.running[device];
      if (track == 0) track = out_.track(tracks_.gpus[device], "kernels running", -2, true);
      out_.counter(track, time - zero_, static_cast<std::int64_t>(count));
    });
  }

  void write_memory() {
    view_.for_each_memory_level([&](const MemoryLevel& level) {
      const auto write = [&](Plot& plot, const char* name, std::uint64_t bytes, bool is_telling) {
        if (plot.track == 0 ? !is_telling : plot.bytes == bytes) return;
        if (plot.track == 0)
          plot.track = out_.track(gpu_track(trace_.streams[level.stream]), name, -1, true);
        out_.counter(plot.track, level.time - zero_, static_cast<std::int64_t>(plot.bytes = bytes));
      };
      auto& [allocated, live, cached] = tracks_.memory[trace_.device_of(level)];
      write(allocated, "bytes allocated", level.allocated, true);
      write(live, "bytes live", level.live, level.live != level.allocated);
      write(cached, "bytes cached", level.cached, level.cached != 0);
    });
  }

  void write_samples() {
    for (const Sample& sample : trace_.samples) {
      if (!scope_.clip(sample)) continue;
      const Stream& stream = trace_.streams[sample.stream];
      for (std::size_t index = 0; index < kMetrics.size(); ++index) {
        const Metric& metric = kMetrics[index];
        if (metric.is_limit || sample.*metric.member < 0) continue;
        TrackId& track = tracks_.samples[static_cast<Index>(stream.device)][index];
        if (track == 0)
          track = out_.track(gpu_track(stream), concat(metric.title, ", ", metric.unit), -1, true);
        out_.counter(track, sample.time - zero_,
                     (std::int64_t{sample.*metric.member} + 500) / 1000);
      }
    }
  }

  void write_counters() {
    for (const CounterSample& whole : trace_.counter_samples) {
      const std::optional<CounterSample> sample = scope_.clip(whole);
      for (std::size_t index = 0; sample && index < kCounters.size(); ++index) {
        const Counter& counter = kCounters[index];
        const std::optional<double> value = counter.of(*sample);
        if (!value) continue;
        TrackId& track = tracks_.counters[trace_.device_of(*sample)][index];
        if (track == 0) {
          track = out_.track(gpu_track(trace_.streams[sample->stream]),
                             concat(counter.title, ", ", counter.unit), -1, true);
        }
        out_.counter(track, sample->start - zero_, std::llround(*value));
      }
    }
  }

  const TraceView& view_;
  const Scope& scope_;
  const Trace& trace_;
  PerfettoExporter::Tracks& tracks_;
  PacketWriter& out_;
  RowCounter counter_;
  Time zero_;
  std::string line_;
  std::array<std::pair<std::string_view, std::string_view>, 2> texts_;
  Table<std::uint64_t> launches_;  // a call's index in the upper half, an arrow in the lower
};

}  // namespace

PerfettoExporter::PerfettoExporter(OutputFile& out) : tracks_(std::make_unique<Tracks>(out)) {}
PerfettoExporter::~PerfettoExporter() = default;

void PerfettoExporter::add(const TraceView& view, const Progress& progress) {
  SliceWriter(view, *tracks_, progress).run();
}

// Marks at time 0, so that whoever is sent the file sees what it lacks.
void PerfettoExporter::finish(const std::vector<Warning>& warnings) {
  PacketWriter& out = tracks_->out;
  TrackSlice mark{.track = warnings.empty() ? 0 : out.track(0, "Warnings", 0),
                  .is_instant = true,
                  .name_id = tracks_->names};
  for (const auto& [id, message] : warnings) {
    ++mark.name_id;
    mark.name = message;
    out.slice(mark);
  }
  if (!tracks_->has_content) out.track(0, "No GPU work", 0);
}

}  // namespace warptrace
