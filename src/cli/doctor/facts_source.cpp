#include "cli/doctor/facts_source.h"

#include "base/error.h"
#include "base/text.h"
#include "cli/target_options.h"

namespace warptrace {

FactsSource probe_on(Machine& machine) {
  return [&machine](std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), "probe");
    const Captured probe = machine.run_and_capture(machine.agent_command(arguments), 600 * kSecond);
    if (probe.succeeded()) return probe.output;
    if (!probe.status)
      throw Error("the probe did not finish", "Is a network drive on a path hanging?");
    if (!probe.status->signal_name.empty())
      throw Error(concat("the probe was ended by ", probe.status->signal_name));
    throw Error(concat(machine.is_remote() ? concat("on ", machine.about().label, ": ") : "",
                       replace_all(std::string(trim(probe.errors)), "warptrace: ", "")));
  };
}

std::string local_probe(const std::vector<std::string>& arguments) {
  return probe_on(*TargetOptions().connect())(arguments);
}

}  // namespace warptrace
