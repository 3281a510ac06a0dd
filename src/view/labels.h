#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "trace/call_kind.h"
#include "trace/trace.h"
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
  explicit Labels(const Trace& trace);

  LabelId of(const Operation& operation) const { return of_work_[operation.work]; }
  LabelId of(const Call& call) const { return of_string(call.name, 0); }
  LabelId of(const Range& range) const;
  // One of TrackStyle::labels; the last if there are not so many.
  static LabelId of(TrackKind track, std::size_t position);

  LabelId count() const { return of_string(static_cast<StringId>(trace_.strings.size()), 0); }
  Label operator[](LabelId id) const;

  // A kernel's name with all that its label leaves out, or "".
  std::string full_name(LabelId id) const;

 private:
  static constexpr LabelId kUses = 4;  // of a string: call, range, operator, frame

  struct Made {
    std::string text;
    std::string_view category;
    StringId symbol = 0;
  };

  LabelId of_string(StringId string, LabelId use) const {
    return static_cast<LabelId>(made_.size()) + string * kUses + use;
  }

  const Trace& trace_;
  std::vector<CallKind> call_kinds_;
  std::vector<Made> made_;
  std::vector<LabelId> of_work_;
};

}  // namespace warptrace
