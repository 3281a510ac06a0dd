#pragma once

#include <cstdint>
#include <string_view>

#include "trace/trace.h"

namespace warptrace {

enum class Framework : std::uint8_t { kCuda, kPyTorch, kJax, kCuPy };

constexpr std::string_view name_of(Framework framework) {
  constexpr std::string_view kNames[] = {"CUDA", "PyTorch", "JAX", "CuPy"};
  return kNames[static_cast<std::size_t>(framework)];
}

// What a trace shows of how its program is written. data/analysis/frameworks.csv has the signs.
struct ProgramTraits {
  explicit ProgramTraits(const Trace& trace);

  Framework framework = Framework::kCuda;
  bool uses_torch_compile = false;
  bool has_backward_pass = false;
};

}  // namespace warptrace
