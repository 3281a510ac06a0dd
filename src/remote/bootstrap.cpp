#include "remote/bootstrap.h"

#include "base/file.h"
#include "base/system.h"
#include "base/terminal.h"
#include "base/text.h"
#include "protocol/hashing.h"
#include "protocol/messages.h"
#include "remote/sftp.h"

namespace warptrace {
namespace {

// A shell's answers are whole lines that start like this. All others are a banner's or a profile's.
constexpr std::string_view kAnswer = "warptrace:";
constexpr std::string_view kIsSh = "warptrace:sh";
constexpr std::string_view kIsWindows = "warptrace:windows:";
constexpr std::string_view kSendAgent = "warptrace:send";
constexpr std::string_view kFailed = "warptrace:failed:";

constexpr std::string_view kGreeting = "echo warptrace:sh ; uname -sm";

// One line for every login shell, so that a target that has the agent takes a single login.
//
// sh, csh and fish read \' as a plain quote and leave for /bin/sh, which gets its script on stdin.
// To PowerShell that quote opens a string, which hides their part. cmd.exe prints all up to the &,
// which is in a comment for the others. Start-Process hands the agent the shell's own pipes, where
// a PowerShell pipeline would re-encode them.
constexpr std::string_view kLoginLine =
    R"(echo \' ; {greeting} ; exec /bin/sh -s ; #' ; )"
    R"(if ($env:OS) { echo warptrace:windows:$env:PROCESSOR_ARCHITECTURE ; )"
    R"(Start-Process -NoNewWindow -Wait $env:USERPROFILE/{agent} serve } )"
    R"(else { {greeting} ; /bin/sh -s } )"
    R"(# & echo warptrace:windows:%PROCESSOR_ARCHITECTURE% & "%USERPROFILE%\{agent\}" serve)";

// One compound command, so that sh has read all of it before the agent's bytes follow. A profile
// may have left the home folder, where relative paths are promised to start.
constexpr std::string_view kInstallScript = R"script({
cd 2>/dev/null
cache={cache}
agent=$cache/{hash}/{name}
fail() { rm -f "$agent.$$"; echo "warptrace:failed:$1:$cache"; exit 1; }
is_whole() { [ -f "$1" ] && [ $(wc -c <"$1") = {size} ]; }
(umask 077 && mkdir -p "$cache/{hash}") || fail write
[ -O "$cache" ] || fail owner
if [ ! -x "$agent" ] || ! is_whole "$agent"; then
  echo warptrace:send
  head -c {size} >"$agent.$$" && is_whole "$agent.$$" || fail write
  chmod 700 "$agent.$$" && mv -f "$agent.$$" "$agent" || fail write
  [ -x "$agent" ] || fail noexec
fi
exec "$agent" serve
exit 1
}
)script";

std::string filled(std::string_view pattern, const Variables& values) {
  std::string text(pattern);
  for (const auto& [name, value] : values) text = replace_all(text, concat("{", name, "}"), value);
  return text;
}

std::string its_words(const std::string& words) {
  return words.empty() ? "" : concat(". It says: \"", words, "\"");
}

// `chatter` keeps the last lines that are no answer.
std::optional<std::string> next_answer(Transport& transport, std::string* chatter = nullptr) {
  constexpr std::size_t kMaxChatter = 1000;
  for (;;) {
    std::optional<std::string> line = transport.next_line();
    // With a space, it is a message from a warptrace that the profile runs.
    if (!line || (line->starts_with(kAnswer) && !line->starts_with(concat(kAnswer, " "))))
      return line;
    if (chatter != nullptr && chatter->size() < kMaxChatter && !line->empty())
      *chatter += concat(chatter->empty() ? "" : " ", *line);
  }
}

Error unsupported(const std::string& label, const Platform& platform) {
  const bool is_shipped =
      platform.cpu == "x86_64" || platform == Platform{OperatingSystem::kLinux, "aarch64"};
  return Error(concat("this warptrace has no agent for ", label, ", which is ", platform.name()),
               is_shipped
                   ? "Use a release's wheel or archive, which has those for Linux on x86-64 "
                     "and Arm, and for Windows; ./dev dist makes them."
                   : "warptrace runs on Linux for x86-64 and aarch64, and on Windows for x86-64.");
}

Platform platform_from_uname(const std::string& label, const std::string& uname) {
  const std::vector<std::string_view> words = split(uname, ' ');
  if (words.size() == 2 && words[0] == "Linux")
    return {OperatingSystem::kLinux, std::string(words[1])};
  // Git's bash, MSYS2 and Cygwin
  if (words.size() == 2 && contains(words[0], "_NT-"))
    return {OperatingSystem::kWin32, std::string(words[1])};
  throw Error(concat(label, " is '", uname, "', which is not supported"),
              "A target must run Linux or Windows.");
}

Error explain_sh_failure(Transport& transport, const std::string& answer) {
  const std::string& label = transport.label();
  const std::string words = transport.stderr_tail();
  if (!answer.starts_with(kFailed)) {
    return Error(
        concat("the agent does not run on ", label, its_words(words)),
        contains(words, "GLIBC")
            ? "Its C library is older than this machine's. Use a release's wheel or archive, whose "
              "agent needs only glibc 2.17; ./dev dist makes one."
            : "It needs a Linux with glibc.");
  }
  const std::string_view rest = std::string_view(answer).substr(kFailed.size());
  std::string_view cause = "cannot be written";
  if (rest.starts_with("noexec:")) cause = "does not let programs run (it is mounted noexec)";
  if (rest.starts_with("owner:")) cause = "belongs to another user";
  return Error(
      concat("cannot put the agent on ", label, ": ", rest.substr(rest.find(':') + 1), " ", cause,
             its_words(words)),
      concat(rest.starts_with("write:") ? "Free some space there, or name" : "Name",
             " another folder of that machine by setting ", kRemoteCacheVariable, " on this one."));
}

std::string cache_in_sh() {
  const std::string chosen = environment(kRemoteCacheVariable);
  if (chosen.empty()) return "${XDG_CACHE_HOME:-$HOME/.cache}/warptrace";
  // Quoted, the tilde would become a folder's name.
  const bool is_in_home = chosen == "~" || chosen.starts_with("~/");
  return is_in_home ? concat("${HOME}", shell_join({chosen.substr(1)})) : shell_join({chosen});
}

// The transport has just said kIsSh.
void start_agent_through_sh(Transport& transport, const FindParts& find_parts) {
  const Platform platform =
      platform_from_uname(transport.label(), transport.next_line().value_or(""));
  const std::optional<Parts> parts = find_parts(platform);
  if (!parts) throw unsupported(transport.label(), platform);
  const std::string agent = read_file(parts->agent);
  transport.program().write(filled(
      kInstallScript, {{"hash", hash_of(agent)},
                       {"size", concat(agent.size())},
                       {"name", platform.is_windows() ? "warptrace-agent.exe" : "warptrace-agent"},
                       {"cache", cache_in_sh()}}));
  std::string answer = next_answer(transport).value_or("");
  if (answer == kSendAgent) {
    transport.program().write(agent);
    answer = next_answer(transport).value_or("");
  }
  if (answer != kReadyLine) throw explain_sh_failure(transport, answer);
}

void store_on_windows(const Ssh& ssh, const std::string& place, const std::string& agent) {
  const std::shared_ptr<Transport> sftp = ssh.start_sftp();
  const auto hang_up = [&] {
    sftp->program().close_input();
    sftp->program().wait(5 * kSecond);
    sftp->program().signal(Signal::kKill, Reach::kProcess);
  };
  try {
    store_over_sftp(*sftp, place, read_file(agent));
    hang_up();
  } catch (const Error& error) {
    hang_up();
    throw Error(concat("cannot put the agent on ", ssh.destination(), ": ", error.what()),
                error.fix());
  }
}

// The rest of a login's stderr is a banner, but a key must never be accepted without a word.
void pass_on_accepted_keys(Transport& transport) {
  const std::string errors = transport.take_errors();
  for (const std::string_view line : split(errors, '\n')) {
    if (contains(line, "Permanently added")) tell_user(concat("ssh says: ", trim(line)));
  }
}

}  // namespace

std::shared_ptr<Transport> start_agent_over_ssh(const Ssh& ssh, const FindParts& find_parts) {
  const Platform windows{OperatingSystem::kWin32, "x86_64"};
  const std::optional<Parts> parts = find_parts(windows);
  const std::string place =
      concat("AppData/Local/warptrace/", parts ? content_hash(parts->agent) : "none",
             "/warptrace-agent.exe");
  const std::string line = filled(kLoginLine, {{"greeting", std::string(kGreeting)},
                                               {"agent", place},
                                               {"agent\\", replace_all(place, "/", "\\")}});
  for (bool was_stored = false;; was_stored = true) {
    std::shared_ptr<Transport> transport = ssh.run(line);
    const std::optional<std::string> answer = next_answer(*transport);
    if (!answer) throw ssh.explain_failure(*transport);
    if (answer == kIsSh) {
      pass_on_accepted_keys(*transport);
      start_agent_through_sh(*transport, find_parts);
      return transport;
    }
    if (answer == concat(kIsWindows, "ARM64"))
      throw unsupported(ssh.destination(), {OperatingSystem::kWin32, "aarch64"});
    if (!parts) throw unsupported(ssh.destination(), windows);
    const bool is_ready = answer == kReadyLine || next_answer(*transport) == kReadyLine;
    if (!is_ready && was_stored) {
      throw Error(concat("the agent does not run on ", ssh.destination(),
                         its_words(transport->stderr_tail())),
                  "It needs 64-bit Windows 10 or later, where AppLocker and the virus scanner let "
                  "programs run from AppData\\Local\\warptrace.");
    }
    pass_on_accepted_keys(*transport);
    if (is_ready) return transport;
    store_on_windows(ssh, place, parts->agent);
  }
}

std::shared_ptr<Transport> start_agent_in_wsl(Machine& windows, const std::string& distribution,
                                              const std::string& label,
                                              const FindParts& find_parts) {
  const std::string where = windows.is_remote() ? windows.about().label : "this machine";
  if (!windows.about().platform.is_windows()) {
    throw Error(concat("--wsl needs a Windows machine, and ", where, " runs Linux"),
                "Leave it out, or name the Windows machine with --host.");
  }
  Command command{.words = {""}, .environment = {{"WSL_UTF8", "1"}}};
  if (!distribution.empty()) command.words.insert(command.words.end(), {"-d", distribution});
  command.words.insert(command.words.end(),
                       {"-e", "/bin/sh", "-c", concat("cd ; ", kGreeting, " ; exec /bin/sh -s")});
  std::string words;
  // The one on PATH only forwards to the Store's, and has been seen to fail under SSH.
  for (const char* program : {R"(C:\Program Files\WSL\wsl.exe)", "wsl.exe"}) {
    command.words.front() = program;
    std::shared_ptr<Transport> transport;
    try {
      transport = std::make_shared<Transport>(windows.start(command, Transport::kStreams), label);
    } catch (const ConnectionLost&) {
      throw;
    } catch (const Error&) {
      continue;
    }
    if (next_answer(*transport, &words) == kIsSh) {
      start_agent_through_sh(*transport, find_parts);
      transport->take_errors();
      return transport;
    }
    words = trim(concat(words, " ", transport->stderr_tail()));
    break;
  }
  throw Error(words.empty() ? concat(where, " has no WSL")
                            : concat("WSL does not start on ", where, its_words(words)),
              "There, wsl --list --verbose shows the distributions, and wsl --install, as an "
              "administrator, sets one up.");
}

}  // namespace warptrace
