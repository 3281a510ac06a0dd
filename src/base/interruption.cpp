#include "base/interruption.h"

#include <utility>

namespace warptrace {
namespace {

thread_local const InterruptFlag* heeded_flag = nullptr;

}  // namespace

InterruptibleScope::InterruptibleScope(const InterruptFlag* flag)
    : outer_(std::exchange(heeded_flag, flag)) {}

InterruptibleScope::~InterruptibleScope() { heeded_flag = outer_; }

const InterruptFlag* interrupt_flag() { return heeded_flag; }

}  // namespace warptrace
