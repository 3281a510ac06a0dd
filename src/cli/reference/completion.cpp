#include "base/error.h"
#include "base/text.h"
#include "cli/reference/reference.h"

namespace warptrace {
namespace {

using Commands = std::vector<CommandDescription>;
using Option = CommandDescription::Option;

std::vector<std::string> names_of(const Commands& commands) {
  std::vector<std::string> names;
  for (const CommandDescription& command : commands) names.push_back(command.name);
  return names;
}

std::vector<std::string> option_names(const CommandDescription& command) {
  std::vector<std::string> names = {"--help"};
  for (const Option& option : command.options)
    names.insert(names.end(), option.names.begin(), option.names.end());
  return names;
}

// With no words, bash falls back on the names of files.
std::string bash_action(const Option& option) {
  if (option.takes_host()) return "_warptrace_hosts";
  if (option.takes_path()) return ":";
  if (option.choices.empty()) return "compopt +o default";
  return concat("words='", join(option.choices, " "), "'");
}

std::string for_bash(const Commands& commands) {
  std::string cases = concat("    1,*) words='", join(names_of(commands), " "), "' ;;\n");
  for (const CommandDescription& command : commands) {
    for (const Option& option : command.options) {
      if (!option.needs_value()) continue;
      for (const std::string& name : option.names)
        cases += concat("    *,", command.name, ",", name, ",*) ", bash_action(option), " ;;\n");
    }
    cases += concat("    *,", command.name, ",*,-*) words='", join(option_names(command), " "),
                    "' ;;\n");
  }
  return concat(R"script(_warptrace_hosts() {
  compopt +o default
  words=$(sed -n 's/^[[:space:]]*[Hh]ost[[:space:]]//p' ~/.ssh/config 2>/dev/null | grep -v '[*?$`!]')
}

_warptrace() {
  local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} words=
  COMPREPLY=()
  if [[ $before == -- && $word != */* ]]; then
    mapfile -t COMPREPLY < <(compgen -c -- "$word")
    return
  fi
  [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " != *" -- "* ]] || return 0
  case $COMP_CWORD,${COMP_WORDS[1]},$before,$word in
)script",
                cases, R"script(  esac
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}

complete -o default -F _warptrace warptrace
)script");
}

std::string zsh_specification(const Option& option, const std::string& name) {
  std::string help = option.help;
  for (const char* special : {"\\", "[", "]"})
    help = replace_all(help, special, concat("\\", special));
  std::string action = " ";
  if (option.takes_path()) action = "_files";
  if (option.takes_host()) action = "_ssh_hosts";
  if (!option.choices.empty()) action = concat("(", join(option.choices, " "), ")");
  const std::string value = concat(":", replace_all(option.value_name, ":", "\\:"), ":", action);
  if (option.is_value_optional) return concat(name, "=-[", help, "]:", value);
  return concat("*", name, "[", help, "]", option.needs_value() ? value : "");
}

std::string for_zsh(const Commands& commands) {
  std::vector<std::string> summaries;
  std::string cases;
  for (const CommandDescription& command : commands) {
    summaries.push_back(concat(command.name, ":", command.summary));
    std::vector<std::string> specifications;
    for (const Option& option : command.options) {
      for (const std::string& name : option.names)
        specifications.push_back(zsh_specification(option, name));
    }
    if (!command.arguments.empty())
      specifications.emplace_back(contains(command.arguments, "PROGRAM") ? "*::: :_normal"
                                                                         : "*: :_files");
    cases += concat("    ", command.name, ") _arguments -S ", shell_join(specifications), " ;;\n");
  }
  return concat("#compdef warptrace\n_warptrace() {\n  local -a summaries=(", shell_join(summaries),
                R"script()
  if (( CURRENT == 2 )); then
    _describe command summaries
    return
  fi
  shift words
  (( CURRENT-- ))
  case $words[1] in
)script",
                cases, R"script(  esac
}
if [[ $funcstack[1] == _warptrace ]]; then _warptrace "$@"; else compdef _warptrace warptrace; fi
)script");
}

std::string fish_quoted(const std::string& text) {
  return concat("'", replace_all(replace_all(text, "\\", "\\\\"), "'", "\\'"), "'");
}

std::string fish_arguments(const Option& option) {
  std::string text;
  for (const std::string& name : option.names)
    text += name.starts_with("--") ? " -l " + name.substr(2) : " -s " + name.substr(1);
  if (option.needs_value()) text += option.takes_path() ? " -r" : " -x";
  if (option.takes_host()) text += " -a '(__fish_complete_user_at_hosts)'";
  if (!option.choices.empty()) text += " -a " + fish_quoted(join(option.choices, " "));
  return concat(text, " -d ", fish_quoted(option.help));
}

std::string for_fish(const Commands& commands) {
  std::string script =
      "function __warptrace_is\n  set -l words (commandline -opc)\n"
      "  test \"$words[2]\" = $argv[1]; and not contains -- -- $words\nend\n";
  for (const CommandDescription& command : commands) {
    script += concat("complete -c warptrace -n __fish_use_subcommand -f -a ", command.name, " -d ",
                     fish_quoted(command.summary), "\n");
    for (const Option& option : command.options) {
      script += concat("complete -c warptrace -n '__warptrace_is ", command.name, "'",
                       fish_arguments(option), "\n");
    }
  }
  return script;
}

std::string for_powershell(const Commands& commands) {
  std::string table;
  const auto add = [&](const std::string& key, const std::vector<std::string>& words) {
    if (!words.empty()) table += concat("    '", key, "' = '", join(words, "', '"), "'\n");
  };
  add("", names_of(commands));
  for (const CommandDescription& command : commands) {
    add(command.name, option_names(command));
    for (const Option& option : command.options)
      add(concat(command.name, " ", option.names.back()), option.choices);
  }
  return concat(R"script(Register-ArgumentCompleter -Native -CommandName warptrace -ScriptBlock {
  param($word, $line, $cursor)
  $table = @{
)script",
                table, R"script(  }
  $before = @($line.CommandElements | Where-Object { $_.Extent.EndOffset -lt $cursor } | ForEach-Object { "$_" })
  if ($before -contains '--') { return }
  $key = if ($before.Count -eq 1) { '' } elseif ($word -like '-*') { $before[1] } else { "$($before[1]) $($before[-1])" }
  $table[$key] | Where-Object { $_ -and $_.StartsWith($word) }
}
)script");
}

}  // namespace

std::string completion_script(const Commands& commands, std::string_view shell) {
  if (shell == "bash") return for_bash(commands);
  if (shell == "zsh") return for_zsh(commands);
  if (shell == "fish") return for_fish(commands);
  if (shell == "powershell") return for_powershell(commands);
  throw Error("--completion takes one of bash, zsh, fish and powershell");
}

}  // namespace warptrace
