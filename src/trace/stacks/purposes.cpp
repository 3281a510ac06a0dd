#include "trace/stacks/purposes.h"

#include <vector>

#include "base/text.h"

namespace warptrace {

std::string_view purposes_csv();  // made by the build

std::string_view purpose_of(std::string_view file, std::string_view function) {
  using Rows = std::vector<std::vector<std::string_view>>;
  // Never destroyed, since the sampler's thread may outlast main.
  static const Rows& rows = *[] {
    auto* all = new Rows;
    for (const std::string_view line : split(purposes_csv(), '\n'))
      all->push_back(split(trim(line), ','));
    return all;
  }();
  for (const std::vector<std::string_view>& cells : rows) {
    if (matches_wildcard(function, cells[1]) && matches_wildcard(file, cells[0])) return cells[2];
  }
  return {};
}

}  // namespace warptrace
