#include "view/overview.h"

#include <algorithm>

#include "analysis/names.h"
#include "base/merge_sort.h"

namespace warptrace {
namespace {

constexpr Time kCells = 8192;
constexpr std::size_t kMaxCellsInAll = std::size_t{1} << 17;

}  // namespace

Overview::Overview(Interval extent)
    : extent_(extent), cell_length_(std::max<Time>(duration(extent) / kCells, 0) + 1) {}

void Overview::add(const Piece& piece) {
  if (!piece.view) return;
  const std::unique_ptr<const TraceView> own = piece.view->part_from(piece.own);
  latest_ = without_events(own->trace());
  add_operations(*own);
  for (const Sample& sample : own->trace().samples) {
    if (!own->scope().clip(sample)) continue;
    // The fullest, so that a peak of memory stays in sight.
    Sample& kept =
        samples_.try_emplace({cell_of(sample.time), sample.stream}, sample).first->second;
    if (sample.memory_used > kept.memory_used) kept = sample;
  }
}

void Overview::add_operations(const TraceView& own) {
  const Trace& trace = own.trace();
  lanes_.resize(trace.streams.size());
  std::vector<Index> label_of_work(trace.works.size(), kNone);
  const auto label_for = [&](Index work) {
    Index& label = label_of_work[work];
    if (label == kNone)
      label = labels_.try_emplace(label_of(trace, trace.works[work]), labels_.size()).first->second;
    return label;
  };
  for (const Operation& operation : trace.operations) {
    Lane& lane = lanes_[operation.stream];
    for (Interval rest = lane.coverage.add(operation.start, operation.end);
         rest.start < rest.end;) {
      const Time number = cell_of(rest.start);
      const Time cell_end = trace.origin + extent_.start + (number + 1) * cell_length_;
      const Time busy = std::clamp(cell_end, rest.start + 1, rest.end) - rest.start;
      const std::size_t known = lane.cells.size();
      Cell& cell = lane.cells.try_emplace(lane.cells.end(), number, Cell{rest.start})->second;
      cell_count_ += lane.cells.size() - known;
      cell.busy += busy;
      if (busy > cell.longest) cell = {cell.start, cell.busy, busy, label_for(operation.work)};
      rest.start += busy;
    }
    if (cell_count_ > kMaxCellsInAll + 2 * lanes_.size()) coarsen();
  }
}

// A job with very many busy streams gets longer cells.
void Overview::coarsen() {
  cell_length_ *= 2;
  cell_count_ = 0;
  for (Lane& lane : lanes_) {
    for (const auto& [number, cell] : std::exchange(lane.cells, {})) {
      const auto [entry, is_new] = lane.cells.try_emplace(number / 2, cell);
      Cell& both = entry->second;
      if (is_new) continue;
      both.busy += cell.busy;
      if (cell.longest > both.longest) both = {both.start, both.busy, cell.longest, cell.label};
    }
    cell_count_ += lane.cells.size();
  }
}

Trace Overview::finish() && {
  Trace trace = latest_;
  std::vector<std::string> strings(trace.strings.begin(), trace.strings.end());
  std::vector<Work> works(labels_.size());
  for (const auto& [label, index] : labels_) {
    works[index] = {.name = static_cast<StringId>(strings.size()), .kind = WorkKind::kGraph};
    strings.push_back(label + " and others");
  }
  Table<Operation> blocks;
  for (Index stream = 0; stream < lanes_.size(); ++stream) {
    for (const auto& [number, cell] : lanes_[stream].cells)
      blocks.push_back({.start = cell.start,
                        .end = cell.start + cell.busy,
                        .stream = stream,
                        .work = cell.label});
  }
  sort_nearly_sorted(blocks, &Operation::start);
  std::vector<Sample> samples;
  for (const auto& [place, sample] : samples_) samples.push_back(sample);
  // The blocks' gaps are not the GPU's.
  std::vector<Process> processes(trace.processes.begin(), trace.processes.end());
  for (Process& process : processes) process.omits_work = true;

  trace.strings = SharedRows<std::string>(std::move(strings));
  trace.works = SharedRows<Work>(std::move(works));
  trace.operations = SharedRows<Operation>(std::move(blocks));
  trace.samples = SharedRows<Sample>(std::move(samples));
  trace.processes = SharedRows<Process>(std::move(processes));
  trace.loaded = kAllTime;
  return trace;
}

}  // namespace warptrace
