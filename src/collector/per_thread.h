#pragma once

namespace warptrace {

// The calling thread's State, which starts as zeros and is never destroyed. In a shared library,
// the compiler would ask the loader for a thread_local's address again at each use.
template <class State>
[[gnu::noinline]] State& per_thread() {
  static thread_local State state{};
  return state;
}

}  // namespace warptrace
