#include "view/labels.h"

#include <map>
#include <tuple>

#include "analysis/kernels/kernel_kind.h"
#include "analysis/names.h"
#include "base/text.h"
#include "view/terms.h"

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

Labels::Labels(const TraceView& view)
    : view_(view),
      trace_(view.trace()),
      call_kinds_(classify_calls(trace_.strings)),
      first_made_(of_string(static_cast<StringId>(trace_.strings.size()), kCall)) {
  for (const TrackStyle& style : kTrackStyles) {
    for (const std::string_view text : style.labels) fixed_.push_back({text, style.category});
  }
  add_works();
  if (!trace_.stack_samples.empty()) add_sampled_stacks();
}

// Copies go by their route, as in the report.
void Labels::add_works() {
  std::map<std::tuple<WorkKind, StringId, CopyDirection, std::string_view>, LabelId> known;
  for (const Work& work : trace_.works) {
    const StringId name = work.kind == WorkKind::kGraph ? work.graph : work.name;
    const std::string_view memory = work.kind == WorkKind::kCopy ? host_memory_of(work) : "";
    const auto [entry, is_new] =
        known.try_emplace({work.kind, name, work.direction, memory}, count());
    if (is_new)
      made_.push_back({concat(label_of(trace_, work), memory.empty() ? "" : ", ", memory),
                       category_of(trace_, work), &work});
    of_work_.push_back(entry->second);
  }
}

void Labels::add_sampled_stacks() {
  constexpr std::size_t kDeepest = 64;
  const CallSites& sites = view_.call_sites();
  std::map<std::tuple<StringId, std::uint32_t, StringId>, LabelId> known;
  const auto label_for = [&](StackId stack) {
    const CallFrame& frame = trace_.frames[stack];
    const bool is_users = sites.is_users(stack);
    const auto [entry, is_new] =
        known.try_emplace({frame.file, is_users ? frame.line : 0, frame.function}, count());
    if (!is_new) return entry->second;
    const SourceLine line = sites.describe(stack);
    const std::string package = line.package();
    made_.push_back(
        is_users ? Made{line.label(), "frame"}
                 : Made{concat(package, package.empty() ? "" : ": ", line.function), "package"});
    return entry->second;
  };
  for (const StackSample& sample : trace_.stack_samples) {
    const auto [entry, is_new] = of_sampled_.try_emplace(sample.stack);
    std::vector<LabelId>& labels = entry->second;
    if (!is_new) continue;
    for (StackId stack = sample.stack; stack != 0 && labels.size() < kDeepest;
         stack = trace_.frames[stack].caller) {
      if (stack == sample.stack || sites.is_users(stack)) labels.push_back(label_for(stack));
    }
    std::ranges::reverse(labels);
  }
}

LabelId Labels::of(const Range& range) {
  if (range.kind == RangeKind::kFrame) return of_string(range.name, kFrame);
  return of_string(range.name, range.kind == RangeKind::kOperator ? kOperator : kRange);
}

LabelId Labels::of(TrackKind track, std::size_t position) {
  std::size_t first = 0;
  for (const TrackStyle& earlier : std::span(kTrackStyles).first(static_cast<std::size_t>(track)))
    first += earlier.labels.size();
  return static_cast<LabelId>(first + std::min(position, style_of(track).labels.size() - 1));
}

Label Labels::operator[](LabelId id) const {
  if (id < kFixed) return fixed_[id];
  if (id >= first_made_) return {made_[id - first_made_].text, made_[id - first_made_].category};
  const StringId string = (id - kFixed) / kUses;
  const std::array<std::string_view, kUses> categories = {category_of(call_kinds_[string]), "range",
                                                          "operator", "frame"};
  return {trace_.text(string), categories[(id - kFixed) % kUses]};
}

std::string Labels::full_name(LabelId id) const {
  const Work* work = id < first_made_ ? nullptr : made_[id - first_made_].work;
  return work != nullptr && work->kind == WorkKind::kKernel ? demangle(trace_.text(work->name))
                                                            : "";
}

Labels::CollectiveNames::CollectiveNames(const TraceView& view, const Labels& labels) {
  for (const Collective& collective : view.collectives().among(view.trace().operations))
    by_label[labels.of(*collective.kernel)].insert(name_of(view.trace(), collective));
}

std::vector<std::string> Labels::terms(LabelId id) const {
  const Label label = (*this)[id];
  if (id < kFixed) return {};
  if (id < first_made_) {
    const LabelId use = (id - kFixed) % kUses;
    if (use == kFrame) return {};
    return {term_for(use == kCall ? TermKind::kCall : TermKind::kRange, label.text)};
  }
  const Work* work = made_[id - first_made_].work;
  if (work != nullptr && is_copy(work->kind))
    return {term_for_copies(name_of(work->direction), host_memory_of(*work))};
  if (work == nullptr || !computes(work->kind)) return {};
  std::vector<std::string> terms = {term_for(TermKind::kKernel, label.text)};
  if (const std::string name = full_name(id); !name.empty() && name != label.text)
    terms.push_back(term_for(TermKind::kKernel, name));
  const auto& collectives = collective_names_.get(view_, *this).by_label;
  if (const auto own = collectives.find(id); own != collectives.end()) {
    for (const std::string& name : own->second)
      terms.push_back(term_for(TermKind::kCollective, name));
  }
  return terms;
}

}  // namespace warptrace
