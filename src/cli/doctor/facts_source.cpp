#include "cli/doctor/facts_source.h"

#include "base/error.h"
#include "base/subprocess.h"
#include "base/text.h"
#include "target/installation.h"

namespace warptrace {

std::string local_probe(const std::vector<std::string>& arguments) {
  Command command{.words = {agent_path(), "probe"}};
  command.words.insert(command.words.end(), arguments.begin(), arguments.end());
  const Captured probe = run_and_capture(command, 600 * kSecond);
  if (probe.succeeded()) return probe.output;
  if (!probe.status)
    throw Error("the probe did not finish", "Is a network drive on a path hanging?");
  if (!probe.status->signal_name.empty())
    throw Error(concat("the probe was ended by ", probe.status->signal_name));
  throw Error(replace_all(std::string(trim(probe.errors)), "warptrace: ", ""));
}

}  // namespace warptrace
