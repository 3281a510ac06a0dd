#pragma once

namespace warptrace {

// For reading what another thread of this process writes with no synchronisation at all. After it,
// whatever that thread stored before a value that the caller has seen is visible too. x86-64
// promises that anyway, and Arm does not. False if the system cannot do it.
bool await_earlier_stores();

}  // namespace warptrace
