#include "trace/excerpt_writer.h"

#include <algorithm>
#include <numeric>
#include <ranges>
#include <set>
#include <unordered_map>
#include <vector>

#include "trace/batch_builder.h"
#include "trace/clock_alignment.h"
#include "trace/partition.h"
#include "trace/properties.h"

namespace warptrace {
namespace {

constexpr std::size_t kBatchBytes = std::size_t{2} << 20;

class SourceWriter {
 public:
  SourceWriter(const Trace& trace, Index process, BatchSink& sink)
      : trace_(trace), process_(process), sink_(sink), builder_(new_source_id()) {}

  void describe() {
    const Process& process = trace_.processes[process_];
    Identity identity = process.identity;
    // Its times have been moved to the trace's origin, which the next reader must not do again.
    if (!wall_start(identity)) identity.start = trace_.origin;
    builder_.rows().identities.push_back(translated(identity));
    for (const auto& [key, value] : process.properties) builder_.add_property(key, value);
    builder_.add_property(property::kExcerpt, process.omits_work ? property::kExcerptWithHoles
                                                                 : property::kUnbrokenExcerpt);
    std::set<std::int32_t> ordinals;
    for (Index index = 0; index < trace_.streams.size(); ++index) {
      const Stream& stream = trace_.streams[index];
      if (stream.process != process_) continue;
      index_in_batch(schema::kStream, index);
      if (!ordinals.insert(stream.ordinal).second) continue;
      DeviceProperties device = trace_.devices[static_cast<Index>(stream.device)].properties;
      device.ordinal = stream.ordinal;
      builder_.rows().devices.push_back(translated(device));
    }
    if (process_ == 0) {
      for (const Notice& notice : trace_.notices)
        builder_.rows().notices.push_back(translated(notice));
    }
    flush(false);
  }

  // A table at a time, so that each chunk covers a short stretch.
  void add_events(const Trace& own) {
    for_each_event_table(
        [this](auto /*table*/, const auto& rows, auto& pending) {
          for (const auto& row : rows) {
            pending.push_back(translated(row));
            if (pending.size() % 1024 == 0 && builder_.bytes() >= kBatchBytes) flush(false);
          }
          if (!pending.empty()) flush(false);
        },
        own, builder_.rows());
  }

  void finish() {
    for (const Operation& operation : trace_.running) {
      if (trace_.process_of(operation) == process_)
        builder_.rows().running.push_back(translated(operation));
    }
    flush(trace_.processes[process_].ended);
  }

 private:
  template <class Row>
  Row translated(Row row) {
    for_each_column<Row>([&](ColumnId /*id*/, auto member, auto content) {
      if constexpr (is_index(content()) || content() == Holds::kStack)
        row.*member = index_in_batch(content, row.*member);
    });
    return row;
  }

  StringId index_in_batch(Content<Holds::kString> /*content*/, StringId id) {
    return builder_.string(trace_.text(id));
  }

  Index index_in_batch(Content<Holds::kStream> /*content*/, Index index) {
    Stream stream = trace_.streams[index];
    stream.device = stream.ordinal;
    return builder_.stream(stream);
  }

  Index index_in_batch(Content<Holds::kThread> /*content*/, Index index) {
    return builder_.thread(trace_.threads[index].id, trace_.text(trace_.threads[index].name));
  }

  Index index_in_batch(Content<Holds::kWork> /*content*/, Index index) {
    return builder_.work(translated(trace_.works[index]));
  }

  StackId index_in_batch(Content<Holds::kStack> /*content*/, StackId stack) {
    std::vector<StackId> undefined;
    for (; !id_of_stack_.contains(stack); stack = trace_.frames[stack].caller)
      undefined.push_back(stack);
    StackId id = id_of_stack_[stack];
    for (const StackId next : std::views::reverse(undefined)) {
      CallFrame frame = translated(trace_.frames[next]);
      frame.caller = id;
      id = id_of_stack_[next] = builder_.add_frame(frame);
    }
    return id;
  }

  void flush(bool is_last) {
    builder_.take(batch_);
    batch_.last = is_last;
    sink_.add(batch_);
  }

  const Trace& trace_;
  Index process_;
  BatchSink& sink_;
  BatchBuilder builder_;
  Batch batch_;
  std::unordered_map<StackId, StackId> id_of_stack_{{0, 0}};
};

}  // namespace

void write_excerpt(const Trace& trace, BatchSink& sink) {
  std::vector<Index> processes(trace.processes.size());
  std::iota(processes.begin(), processes.end(), 0);
  const Partition by_process(trace, processes, processes.size());
  for (const Index process : processes) {
    SourceWriter writer(trace, process, sink);
    writer.describe();
    writer.add_events(by_process.part(process));
    writer.finish();
  }
  Damage& damage = sink.damage();
  damage.cut |= trace.damage.cut;
  damage.damaged_chunks += std::max(trace.damage.damaged_chunks, trace.damage.missing_chunks);
  damage.unknown_records += trace.damage.unknown_records;
}

}  // namespace warptrace
