#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "analysis/trace_view.h"
#include "trace/call_kind.h"
#include "view/track_kinds.h"

namespace warptrace {

using LabelId = std::uint32_t;

struct Label {
  std::string_view text;
  std::string_view category;  // the page picks the colour by it
};

// Numbers all that a slice can be called, so that a picture names each thing only once.
class Labels {
 public:
  explicit Labels(const TraceView& view);

  LabelId of(const Operation& operation) const { return of_work_[operation.work]; }
  static LabelId of(const Call& call) { return of_string(call.name, kCall); }
  static LabelId of(const Range& range);
  // One of TrackStyle::labels; the last if there are not so many.
  static LabelId of(TrackKind track, std::size_t position);
  // Of a sampled stack, outermost first: the user's lines, and the function that they were in.
  const std::vector<LabelId>& of_sampled(StackId stack) const { return of_sampled_.at(stack); }

  LabelId count() const { return first_made_ + static_cast<LabelId>(made_.size()); }
  Label operator[](LabelId id) const;

  // A kernel's name with all that its label leaves out, or "".
  std::string full_name(LabelId id) const;
  // Those of view/terms.h that find it.
  std::vector<std::string> terms(LabelId id) const;

 private:
  enum Use : LabelId { kCall, kRange, kOperator, kFrame, kUses };  // of a string

  static constexpr LabelId kFixed = [] {
    std::size_t count = 0;
    for (const TrackStyle& style : kTrackStyles) count += style.labels.size();
    return static_cast<LabelId>(count);
  }();

  struct Made {
    std::string text;
    std::string_view category;
    const Work* work = nullptr;
  };

  struct CollectiveNames {
    CollectiveNames(const TraceView& view, const Labels& labels);
    std::map<LabelId, std::set<std::string>> by_label;
  };

  static LabelId of_string(StringId string, Use use) { return kFixed + string * kUses + use; }
  void add_works();
  void add_sampled_stacks();

  const TraceView& view_;
  const Trace& trace_;
  std::vector<CallKind> call_kinds_;
  std::vector<Label> fixed_;
  LabelId first_made_;
  std::vector<Made> made_;
  std::vector<LabelId> of_work_;
  std::unordered_map<StackId, std::vector<LabelId>> of_sampled_;
  Lazy<CollectiveNames> collective_names_;
};

}  // namespace warptrace
