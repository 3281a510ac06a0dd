#include "base/text.h"
#include "cli/reference/reference.h"

namespace warptrace {
namespace {

constexpr std::string_view kOpening = R"(.SH NAME
warptrace \- see what your GPU is doing, and why
.SH SYNOPSIS
.B warptrace
.I COMMAND
.RI [ OPTIONS ]
.SH DESCRIPTION
warptrace records any CUDA program, without a rebuild or root, on this machine or on one that
answers
.BR ssh (1).
It says where time was lost and what a fix would save, and reads other tools' traces too.
.PP
Results go to stdout and messages to stderr; a command that runs a program leaves stdout to it.
Times are typed 100ms, 2s or 5m.
.SH COMMANDS
)";

constexpr std::string_view kClosing = R"(.SH EXIT STATUS
0 on success, 1 when a check fails, and 2 for wrong usage or an unreadable input.
A command that runs a program exits as that did (128 + the signal), with 125 if it was not started,
and with 255 if the connection to its machine was lost.
.SH ENVIRONMENT
.TP
.B BROWSER
The command with which view opens its page.
.TP
.B NO_COLOR
Turns colour off.
.TP
.B TMPDIR
Where traced processes keep their records until they are saved. It should be on a local disk.
.TP
.B WARPTRACE_LINK_TIMEOUT
How long a connection may be silent before both ends give up (default 2m).
.TP
.B WARPTRACE_MEMORY_MIB
The most memory for the events of a trace (default two thirds of the machine\(aqs).
.TP
.B WARPTRACE_REMOTE_CACHE
The folder for the agent and for uploads on a Linux target.
.SH FILES
.TP
.I ~/.cache/warptrace
On a target, the agent and what was uploaded; on Windows, AppData\eLocal\ewarptrace.
.SH SEE ALSO
The pages in share/doc/warptrace of the installation, and
.BR nvidia\-smi (1).
)";

// The first escape keeps a line that starts with a dot or a quote from being a request.
std::string roff(std::string_view text) {
  std::string escaped = replace_all(std::string(text), "\\", "\\e");
  return "\\&" + replace_all(replace_all(escaped, "-", "\\-"), "'", "\\(aq");
}

std::string heading_of(const CommandDescription::Option& option) {
  const std::string names = concat("\\fB", roff(join(option.names, ", ")), "\\fR");
  const std::string value = concat("\\fI", roff(option.value_name), "\\fR");
  if (option.is_value_optional) return concat(names, "[=", value, "]");
  return option.value_name.empty() ? names : concat(names, " ", value);
}

std::string section_for(const CommandDescription& command) {
  std::string text =
      concat(".SS ", roff(trim(concat(command.name, " [OPTIONS] ", command.arguments))), "\n",
             roff(command.summary), ".\n");
  if (!command.arguments.empty())
    text +=
        concat(".TP\n\\fI", roff(command.arguments), "\\fR\n", roff(command.arguments_help), "\n");
  for (const auto& option : command.options)
    text += concat(".TP\n", heading_of(option), "\n", roff(option.help), "\n");
  text += ".PP\n.nf\n";
  for (const std::string_view line : split(command.examples, '\n')) text += roff(line) + "\n";
  return text + ".fi\n";
}

}  // namespace

std::string manual_page(const std::vector<CommandDescription>& commands, std::string_view version) {
  std::string page =
      concat(R"(.TH WARPTRACE 1 "" "warptrace )", version, "\"\n.ad l\n.nh\n", kOpening);
  for (const CommandDescription& command : commands) page += section_for(command);
  return page += kClosing;
}

}  // namespace warptrace
