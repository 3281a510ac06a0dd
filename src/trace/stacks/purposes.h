#pragma once

#include <string_view>

namespace warptrace {

// What a thread is doing while this Python function is on its stack, in the words of
// data/stacks/purposes.csv. "" if it does not tell.
std::string_view purpose_of(std::string_view file, std::string_view function);

}  // namespace warptrace
