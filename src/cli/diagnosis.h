#pragma once

#include "cli/doctor/facts_source.h"
#include "process/command.h"

namespace warptrace {

// For a program that got no work onto a GPU: prints on stderr the errors that doctor finds and that
// can be the cause. It says nothing if there are none, or if the machine cannot be examined.
void print_diagnosis(const FactsSource& source, const Command& program);

}  // namespace warptrace
