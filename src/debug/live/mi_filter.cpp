#include "debug/live/mi_filter.h"

#include "base/text.h"
#include "debug/live/gdb_words.h"

namespace warptrace {
namespace {

// Marks our own commands, whose answers the IDE must not see.
constexpr std::string_view kOwnToken = "00000";
// It does nothing, and is answered in its turn.
constexpr std::string_view kIdleCommand = "-inferior-tty-set\n";

// Skips such options as --thread-group i1.
std::string first_operand(std::string_view rest) {
  std::string word = pop_mi_word(rest);
  for (; word.starts_with("--"); word = pop_mi_word(rest)) pop_mi_word(rest);
  return word;
}

}  // namespace

std::string MiFilter::to_debugger(std::string_view line) {
  const std::string_view token = line.substr(0, line.find_first_not_of("0123456789"));
  std::string_view rest = line.substr(token.size());
  const std::string command = pop_mi_word(rest);
  const std::string operand = first_operand(rest);
  if (command == "-file-exec-and-symbols" && !operand.empty()) return load(token, operand);
  if (command == "-inferior-tty-set") hooks_.use_terminal(operand);
  if (command == "-inferior-tty-set" || (command == "-environment-cd" && debugger_is_remote_))
    return concat(token, kIdleCommand);

  const std::lock_guard lock(mutex_);
  // Only as a place in the source: "PATH:LINE", or the whole of a word.
  for (const std::string& file : mirror_.files) {
    const std::size_t at = line.find(file);
    const std::size_t end = at + file.size();
    if (at != std::string_view::npos && at > 0 && contains(" \"", line.substr(at - 1, 1)) &&
        contains(":\" \\", line.substr(end, 1)))
      return concat(line.substr(0, at), mirror_.root, line.substr(at), "\n");
  }
  return concat(line, "\n");
}

std::string MiFilter::load(std::string_view token, const std::string& program) {
  ProgramLoading loading;
  try {
    loading = hooks_.prepare(program);
  } catch (const Error& error) {
    hooks_.answer(concat(token, "^error,msg=", mi_quote(error.with_fix()), "\n(gdb) \n"));
    return {};
  }
  std::string lines;
  for (const std::string& command : loading.preparations)
    lines += concat(kOwnToken, "-interpreter-exec console ", mi_quote(command), "\n");
  const std::lock_guard lock(mutex_);
  mirror_ = std::move(loading.mirror);
  return concat(lines, token, "-file-exec-and-symbols ", mi_quote(loading.symbols), "\n");
}

std::string MiFilter::to_ide(std::string_view line) {
  if (line.starts_with(concat(kOwnToken, "^"))) return {};
  const std::lock_guard lock(mutex_);
  if (mirror_.root.empty()) return concat(line, "\n");
  // The debugger writes other bytes than ASCII's in octal.
  std::string escaped;
  for (const char letter : mirror_.root) {
    const auto code = static_cast<unsigned char>(letter);
    escaped += code < 0x80 ? concat(letter) : octal_escape(code);
  }
  return replace_all(replace_all(std::string(line), mirror_.root, ""), escaped, "") + "\n";
}

}  // namespace warptrace
