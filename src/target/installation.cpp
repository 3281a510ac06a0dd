#include "target/installation.h"

#include "base/error.h"
#include "base/paths.h"
#include "base/system.h"
#include "base/text.h"

namespace warptrace {
namespace {

std::string find_part(std::string_view name) {
  const std::string here = parent_path(executable_path());
  std::string installed = concat(parent_path(here), "/lib/warptrace/", name);
  if (path_exists(installed)) return installed;
  if (std::string beside = concat(here, "/", name); path_exists(beside)) return beside;
  throw Error(concat(installed, " is missing"),
              "Keep warptrace's bin and lib folders together, or install it again.");
}

}  // namespace

std::string_view version() { return WARPTRACE_VERSION; }

std::string collector_path() {
  return find_part(kWindows ? "warptrace-collector.dll" : "libwarptrace-collector.so");
}

std::string agent_path() { return find_part(kWindows ? "warptrace-agent.exe" : "warptrace-agent"); }

}  // namespace warptrace
