#include "trace/stacks/user_code.h"

#include <algorithm>
#include <string>
#include <vector>

#include "base/data_table.h"
#include "base/text.h"

namespace warptrace {

std::string_view installed_code_csv();  // made by the build

bool is_user_file(std::string_view path) {
  // Never destroyed, since the sampler's thread may outlast main.
  static const auto& rows = *new std::vector(rows_of(installed_code_csv()));
  const std::string plain = replace_all(std::string(path), "\\", "/");
  return !path.empty() && !is_inductor_module(plain) &&
         std::ranges::none_of(rows,
                              [&](const DataRow& row) { return matches_wildcard(plain, row[0]); });
}

// It is named after a hash: "c", 51 digits of base 32, and ".py".
bool is_inductor_module(std::string_view path) {
  constexpr std::size_t kKeyLength = 52;
  const std::string_view name = path.substr(path.rfind('/') + 1);
  return name.starts_with('c') && name.ends_with(".py") &&
         name.find_first_not_of("abcdefghijklmnopqrstuvwxyz234567") == kKeyLength;
}

}  // namespace warptrace
