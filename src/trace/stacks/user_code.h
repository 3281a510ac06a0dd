// Tells the user's own source files from those of what they have installed.
#pragma once

#include <string_view>

namespace warptrace {

// By data/stacks/installed_code.csv. False for "", and for code that a compiler has generated.
bool is_user_file(std::string_view path);

// A Python module that Inductor has written, wherever its cache lies.
bool is_inductor_module(std::string_view path);

}  // namespace warptrace
