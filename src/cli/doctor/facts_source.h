#pragma once

#include <functional>
#include <string>
#include <vector>

namespace warptrace {

// Returns what `warptrace-agent probe ARGUMENTS` prints on some machine. Throws Error if it fails.
using FactsSource = std::function<std::string(const std::vector<std::string>& arguments)>;

class Machine;

// `machine` must outlive the result.
FactsSource probe_on(Machine& machine);

// The FactsSource for this machine.
std::string local_probe(const std::vector<std::string>& arguments);

}  // namespace warptrace
