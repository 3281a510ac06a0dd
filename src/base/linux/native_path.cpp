#include "base/native_path.h"

#include "base/paths.h"

namespace warptrace {

fs::path native(const std::string& path) { return path; }

std::string utf8(const fs::path& path) { return path.generic_string(); }

std::string real_path(const std::string& path) {
  std::error_code error;
  const fs::path real = fs::weakly_canonical(fs::absolute(native(path), error), error);
  return error ? path : utf8(real);
}

}  // namespace warptrace
