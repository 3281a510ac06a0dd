#pragma once

#include "cli/doctor/facts_source.h"

namespace warptrace {

// For a command whose CUDA did not start: prints on stderr the errors that doctor finds, and
// returns whether there were any. It says nothing if the machine cannot be examined.
bool print_diagnosis(const FactsSource& source = local_probe);

}  // namespace warptrace
