#include "trace/stacks/user_code.h"

#include <algorithm>
#include <string>
#include <vector>

#include "base/text.h"

namespace warptrace {

std::string_view installed_code_csv();  // made by the build

bool is_user_file(std::string_view path) {
  // Never destroyed, since the sampler's thread may outlast main.
  static const auto& rows = *new std::vector(split(installed_code_csv(), '\n'));
  const std::string plain = replace_all(std::string(path), "\\", "/");
  return !path.empty() && !is_inductor_module(plain) &&
         std::none_of(rows.begin() + 1, rows.end(), [&](std::string_view row) {
           return matches_wildcard(plain, row.substr(0, row.find(',')));
         });
}

// It is named after a hash: "c", 51 digits of base 32, and ".py".
bool is_inductor_module(std::string_view path) {
  constexpr std::size_t kKeyLength = 52;
  const std::string_view name = path.substr(path.rfind('/') + 1);
  return name.starts_with('c') && name.ends_with(".py") &&
         name.find_first_not_of("abcdefghijklmnopqrstuvwxyz234567") == kKeyLength;
}

}  // namespace warptrace
