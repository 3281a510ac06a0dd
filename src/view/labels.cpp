#include "view/labels.h"

#include <map>
#include <tuple>

#include "analysis/kernels/kernel_kind.h"
#include "analysis/names.h"

namespace warptrace {
namespace {

std::string_view category_of(const Trace& trace, const Work& work) {
  if (work.kind == WorkKind::kMemset) return "memset";
  if (work.kind == WorkKind::kGraph) return "graph";
  if (!is_copy(work.kind))
    return is_communication(trace.text(work.name)) ? "communication" : "kernel";
  if (work.direction == CopyDirection::kHostToDevice) return "upload";
  return work.direction == CopyDirection::kDeviceToHost ? "download" : "copy";
}

std::string_view category_of(CallKind kind) {
  switch (kind) {
    case CallKind::kKernelLaunch:
    case CallKind::kGraphLaunch:
      return "launch";
    case CallKind::kWait:
    case CallKind::kPoll:
      return "wait";
    case CallKind::kCopy:
    case CallKind::kMemset:
      return "copy-call";
    case CallKind::kAllocate:
    case CallKind::kFree:
      return "allocation";
    default:
      return "call";
  }
}

}  // namespace

Labels::Labels(const Trace& trace) : trace_(trace), call_kinds_(classify_calls(trace.strings)) {
  for (const TrackStyle& style : kTrackStyles) {
    for (const std::string_view text : style.labels)
      made_.push_back({std::string(text), style.category});
  }

  std::map<std::tuple<WorkKind, StringId, CopyDirection>, LabelId> known;
  for (const Work& work : trace.works) {
    const bool is_kernel = work.kind == WorkKind::kKernel;
    const StringId name = work.kind == WorkKind::kGraph ? work.graph : work.name;
    const auto [entry, is_new] = known.try_emplace({work.kind, name, work.direction}, made_.size());
    if (is_new)
      made_.push_back({label_of(trace, work), category_of(trace, work), is_kernel ? work.name : 0});
    of_work_.push_back(entry->second);
  }
}

LabelId Labels::of(const Range& range) const {
  if (range.kind == RangeKind::kFrame) return of_string(range.name, 3);
  return of_string(range.name, range.kind == RangeKind::kOperator ? 2 : 1);
}

LabelId Labels::of(TrackKind track, std::size_t position) {
  std::size_t first = 0;
  for (const TrackStyle& earlier : std::span(kTrackStyles).first(static_cast<std::size_t>(track)))
    first += earlier.labels.size();
  return static_cast<LabelId>(first + std::min(position, style_of(track).labels.size() - 1));
}

Label Labels::operator[](LabelId id) const {
  if (id < made_.size()) return {made_[id].text, made_[id].category};
  const auto string = static_cast<StringId>((id - made_.size()) / kUses);
  const std::array<std::string_view, kUses> categories = {category_of(call_kinds_[string]), "range",
                                                          "operator", "frame"};
  return {trace_.text(string), categories[(id - made_.size()) % kUses]};
}

std::string Labels::full_name(LabelId id) const {
  return id < made_.size() ? demangle(trace_.text(made_[id].symbol)) : "";
}

}  // namespace warptrace
