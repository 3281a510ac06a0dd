#include "cli/placeholders.h"

#include "base/error.h"
#include "base/system.h"
#include "base/text.h"
#include "trace/rank.h"

namespace warptrace {

std::string expand_placeholders(const std::string& pattern, const std::string& host) {
  std::string path;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    const char letter = pattern[at] == '%' ? pattern[at + 1] : '\0';
    if (letter == 'h') {
      path += host.empty() ? host_name() : host;
    } else if (letter == 'p') {
      path += concat(process_id());
    } else if (letter == 'r' && launcher_rank() == kUnknown) {
      throw Error("-o has %r, but no launcher has given this process a rank",
                  "Start warptrace itself with srun, mpirun or torchrun --no-python, or use %p.");
    } else if (letter == 'r') {
      path += concat(launcher_rank());
    } else {
      path += pattern[at];
      if (letter != '%') continue;
    }
    ++at;
  }
  return path;
}

}  // namespace warptrace
