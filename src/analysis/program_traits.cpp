#include "analysis/program_traits.h"

#include <algorithm>
#include <utility>

#include "base/data_table.h"
#include "base/text.h"

namespace warptrace {

std::string_view frameworks_csv();  // made by the build

ProgramTraits::ProgramTraits(const Trace& trace)
    : has_backward_pass(
          std::ranges::count(trace.frames, CallFrameKind::kBackward, &CallFrame::kind) > 0) {
  constexpr std::pair<std::string_view, Framework> kFrameworks[] = {
      {"torch.compile", Framework::kPyTorch},
      {"PyTorch", Framework::kPyTorch},
      {"JAX", Framework::kJax},
      {"CuPy", Framework::kCuPy}};
  // The first row that matches decides, so a script that mixes frameworks gets the earlier one's.
  for (const DataRow& cells : rows_of(frameworks_csv())) {
    const auto* known =
        std::ranges::find(kFrameworks, cells[1], [](auto row) { return row.first; });
    const auto has_sign = [&](const std::string& name) { return contains(name, cells[0]); };
    if (known == std::end(kFrameworks) || std::ranges::none_of(trace.strings, has_sign)) continue;
    framework = known->second;
    uses_torch_compile = known == std::begin(kFrameworks);
    return;
  }
  if (!trace.allocator_totals.empty()) framework = Framework::kPyTorch;
}

}  // namespace warptrace
