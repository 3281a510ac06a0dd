#pragma once

#include "setup/doctor.h"

namespace warptrace {

// Whether `record` will work on the machine, by the collector's own rules for choosing a CUPTI.
// It has no say in the verdict, which is about the user's programs.
setup::Area examine_recording(const facts::Machine& machine, const setup::StandIns& stand_ins,
                              const setup::Assessment& so_far);

}  // namespace warptrace
