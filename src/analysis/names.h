#pragma once

#include <string>
#include <string_view>

#include "analysis/demangle.h"
#include "trace/trace.h"

namespace warptrace {

// A demangled name without its return type, parameters and namespaces:
// "void at::native::fill<at::Half>(int, char**)" becomes "fill<Half>".
std::string shorten(std::string_view demangled);

// The short name of a host function's symbol. A lambda goes by the function that it is written in,
// and the optimiser's copy of a function by that function.
std::string function_name(std::string_view symbol);

// Whether a short name is that of a function of the CUDA runtime, or of one that nvcc generates.
bool is_cuda_glue(std::string_view function);

// For the kernel with that short name. `program` is "" if it is not known.
std::string nsight_compute_command(std::string_view kernel, std::string_view program);

// "host to device".
std::string_view name_of(CopyDirection direction);

// What a copy does on the host's side: "pageable", "pinned", or "" if it has no such side or that
// is unknown. Work that only counts among the copies gives "migration" or "decompression".
std::string_view host_memory_of(const Work& copy);

// A kernel's short name, or a few words for other work.
std::string label_of(const Trace& trace, const Work& work);

}  // namespace warptrace
