#pragma once

#include <memory>

#include "remote/machine.h"

namespace warptrace {

std::unique_ptr<Machine> local_machine();

}  // namespace warptrace
