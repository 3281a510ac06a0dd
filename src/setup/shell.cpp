#include "setup/shell.h"

#include "base/error.h"
#include "base/text.h"
#include "protocol/facts_names.h"

namespace warptrace::setup {
namespace {

std::string always_quoted(std::string_view word, Shell shell) {
  std::string text(word);
  if (shell == Shell::kFish) {
    text = replace_all(replace_all(text, "\\", "\\\\"), "'", "\\'");
  } else if (shell == Shell::kPowerShell) {
    // It takes the typographic single quotes for the plain one.
    for (const std::string_view mark : {"'", "\u2018", "\u2019", "\u201A", "\u201B"})
      text = replace_all(text, mark, concat(mark, mark));
  } else {
    text = replace_all(text, "'", "'\\''");
  }
  return concat("'", text, "'");
}

// For the inside of set "NAME=...". A quote in the value ends the quoting until the next one.
std::string escaped_for_batch(std::string_view value) {
  std::string text;
  bool is_quoted = true;
  for (const char letter : value) {
    if (letter == '\n' || letter == '\r')
      throw Error("cmd cannot set a value that has a line break", "Use --shell powershell.");
    if (letter == '"') is_quoted = !is_quoted;
    if (letter == '%') text += '%';
    if (!is_quoted && contains("^&|<>()", {&letter, 1})) text += '^';
    text += letter;
  }
  return text;
}

}  // namespace

std::vector<std::string> shell_names() { return {"bash", "zsh", "fish", "powershell", "cmd"}; }

Shell usual_shell(const facts::Machine& machine) {
  if (machine.is_windows()) return Shell::kPowerShell;
  const std::string name = facts::name_of(machine.variable("SHELL"));
  if (name == "pwsh") return Shell::kPowerShell;
  if (name == "fish") return Shell::kFish;
  return name == "zsh" ? Shell::kZsh : Shell::kBash;
}

std::string quote(std::string_view word, Shell shell) {
  if (shell == Shell::kCmd) return concat("\"", escaped_for_batch(word), "\"");
  const bool is_plain = shell_join({std::string(word)}) == word && !word.starts_with('=') &&
                        word.find_first_of(",@%") == std::string_view::npos;
  return is_plain ? std::string(word) : always_quoted(word, shell);
}

std::string assignment(std::string_view name, std::string_view value, Shell shell) {
  switch (shell) {
    case Shell::kFish:
      return value.empty() ? concat("set -e ", name, "; or true;")
                           : concat("set -gx ", name, " ", always_quoted(value, shell), ";");
    case Shell::kPowerShell:
      return concat("$env:", name, " = ", value.empty() ? "$null" : always_quoted(value, shell));
    case Shell::kCmd:
      return concat("@set \"", name, "=", escaped_for_batch(value), "\"");
    default:
      return value.empty() ? concat("unset ", name)
                           : concat("export ", name, "=", quote(value, shell));
  }
}

std::string apply_env_command(std::string_view arguments, Shell shell) {
  const std::string command = concat("warptrace env ", arguments);
  switch (shell) {
    case Shell::kFish:
      return command + " --shell fish | source";
    case Shell::kPowerShell:
      return command + " --shell powershell | Out-String | Invoke-Expression";
    case Shell::kCmd:
      return command + " --shell cmd > cuda.cmd && call cuda.cmd";
    default:
      return concat("eval \"$(", command, ")\"");
  }
}

}  // namespace warptrace::setup
