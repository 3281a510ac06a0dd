#pragma once

#include <string>
#include <vector>

namespace warptrace {

// main's arguments after the program's name, in UTF-8 also on Windows.
std::vector<std::string> program_arguments(int argc, char** argv);

// Only while there is one thread. An empty value removes the variable.
void set_environment(const char* name, const std::string& value);

}  // namespace warptrace
