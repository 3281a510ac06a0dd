#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace warptrace {

// The file that a shell would run for this word, or "".
std::string find_program(const std::string& word);

// Each copy of one of the toolkit's programs: on PATH, which over SSH seldom has CUDA, and then in
// the usual folders, the newest first.
std::vector<std::string> find_cuda_tool(std::string_view name);

}  // namespace warptrace
