#include "analysis/stacks/source_line.h"

#include <algorithm>

#include "base/text.h"
#include "base/unicode.h"
#include "trace/stacks/user_code.h"

namespace warptrace {

std::string SourceLine::short_name() const {
  constexpr std::string_view kSeparators = "/\\";
  std::size_t folder_end = file.find_last_of(kSeparators);
  if (file.ends_with("__init__.py") && folder_end != std::string::npos && folder_end > 0)
    folder_end = file.find_last_of(kSeparators, folder_end - 1);
  const std::string name = file.substr(folder_end + 1);
  return line == 0 ? name : concat(name, ":", line);
}

std::string SourceLine::package() const {
  constexpr std::string_view kInstalled = "-packages/";
  const std::size_t at = file.rfind(kInstalled);
  if (at == std::string::npos) return {};
  const std::size_t start = at + kInstalled.size();
  return file.substr(start, file.find_first_of("/.", start) - start);
}

bool SourceLine::is_frameworks() const {
  constexpr std::string_view kFrameworks[] = {"torch", "jax", "jaxlib", "cupy", "triton"};
  return std::ranges::count(kFrameworks, package()) > 0 || is_inductor_module(file);
}

std::string SourceLine::with_function() const {
  if (function.empty() || function == "<module>") return short_name();
  return concat(short_name(), " in ", elide(function, 48));
}

}  // namespace warptrace
