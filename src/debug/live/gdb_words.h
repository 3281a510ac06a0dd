// Users' text in the debugger's commands and answers.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace warptrace {

// For `file` and `set args`. Both a shell and GDB's own splitting give back the same words.
std::string gdb_join(const std::vector<std::string>& words);

// One byte as a backslash and three digits.
std::string octal_escape(unsigned char code);

// As MI writes a string, quotes included.
std::string mi_quote(std::string_view text);

// Removes one of MI's words, quoted or not, from the front of `text`.
std::string pop_mi_word(std::string_view& text);

}  // namespace warptrace
