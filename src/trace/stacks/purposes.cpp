#include "trace/stacks/purposes.h"

#include <vector>

#include "base/data_table.h"
#include "base/text.h"

namespace warptrace {

std::string_view purposes_csv();  // made by the build

std::string_view purpose_of(std::string_view file, std::string_view function) {
  // Never destroyed, since the sampler's thread may outlast main.
  static const auto& rows = *new std::vector(rows_of(purposes_csv()));
  for (const DataRow& cells : rows) {
    if (matches_wildcard(function, cells[1]) && matches_wildcard(file, cells[0])) return cells[2];
  }
  return {};
}

}  // namespace warptrace
