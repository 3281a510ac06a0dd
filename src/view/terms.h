// A term is a search for exactly one row of a table, such as "kernel:gemm" or "line:train.py:12".
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/stacks/source_line.h"

namespace warptrace {

enum class TermKind : std::uint8_t { kKernel, kCopy, kCollective, kCall, kRange, kLine, kOperator };

// It can be typed and sent in an address, whatever the name.
std::string term_for(TermKind kind, std::string_view name);

// By its file's name alone, and then by its whole path.
std::array<std::string, 2> terms_for(const SourceLine& line);

std::string term_for_copies(std::string_view direction, std::string_view host_memory);

// "kernel::run" is none, but part of a C++ name.
bool is_term(std::string_view text);

// At most about `most` bytes of it, and a mark if that is not all.
std::string cut_name(std::string_view name, std::size_t most);

}  // namespace warptrace
