#include "remote/ssh.h"

#include <algorithm>

#include "base/paths.h"
#include "base/text.h"
#include "process/subprocess.h"

namespace warptrace {
namespace {

// A backslash is plain text, as Windows paths need.
std::vector<std::string> split_command(std::string_view text) {
  std::vector<std::string> words;
  char quote = '\0';
  bool is_in_word = false;
  for (const char letter : text) {
    if (quote == '\0' && (letter == ' ' || letter == '\t')) {
      is_in_word = false;
      continue;
    }
    if (!std::exchange(is_in_word, true)) words.emplace_back();
    if (quote == '\0' ? letter == '\'' || letter == '"' : letter == quote) {
      quote = quote == '\0' ? letter : '\0';
    } else {
      words.back() += letter;
    }
  }
  if (quote != '\0' || words.empty()) {
    throw Error(concat("--ssh '", text, "' ", words.empty() ? "is empty" : "lacks a closing quote"),
                "Write it as: --ssh 'ssh -p 2222'");
  }
  return words;
}

// ssh would take a leading dash for an option, and hands the name to a shell in ProxyCommand.
bool is_acceptable(std::string_view destination) {
  const std::string_view host = destination.substr(destination.rfind('@') + 1);
  const auto is_special = [](unsigned char letter) {
    return letter <= ' ' || contains("'`\"$;&<>|(){}", std::string(1, static_cast<char>(letter)));
  };
  return !host.empty() && !destination.starts_with('-') && !host.starts_with('-') &&
         std::ranges::none_of(destination, is_special);
}

struct KnownFailure {
  std::string_view words;
  std::string_view cause;
  std::string_view fix;  // {ssh} is the command that logs in
};

constexpr std::string_view kCheckNetwork =
    "Check that the machine is on, that its SSH server runs, and the port: --ssh 'ssh -p PORT'";
constexpr KnownFailure kKnownFailures[] = {
    {"IDENTIFICATION HAS CHANGED", "its host key has changed",
     "Find out why before you go on. If the machine was set up anew, ssh-keygen -R removes the old "
     "key."},
    {"Host key verification failed", "its host key is not known",
     "Log in once, and accept the key if its fingerprint is right: {ssh}"},
    {"Too many authentication failures", "it refused all the keys that were tried",
     "Name the right one: --ssh 'ssh -o IdentitiesOnly=yes -i KEY'"},
    {"Permission denied (", "it refused the login",
     "Check the user's name, and add your public key there with ssh-copy-id. On Windows, an "
     "administrator's keys go in C:\\ProgramData\\ssh\\administrators_authorized_keys."},
    {"Could not resolve hostname", "its name is not known",
     "Check the spelling, or give its address. A port goes in --ssh 'ssh -p PORT'."},
    {"Cannot execute command-line and remote command", "your ssh config gives it a RemoteCommand",
     "Add: --ssh 'ssh -o RemoteCommand=none'"},
    {"Connection refused", "it is unreachable", kCheckNetwork},
    {"timed out", "it is unreachable", kCheckNetwork},
    {"No route to host", "it is unreachable", kCheckNetwork},
    {"is unreachable", "it is unreachable", kCheckNetwork}};

}  // namespace

Ssh::Ssh(std::string destination, std::string_view command)
    : destination_(std::move(destination)), command_(split_command(command)) {
  if (!is_acceptable(destination_)) {
    throw Error(concat("--host: '", destination_, "' is not a host's name"),
                "Write [USER@]HOST. Options for ssh go in --ssh 'ssh OPTION...'.");
  }
}

std::shared_ptr<Transport> Ssh::run(const std::string& shell_line) const {
  return start(false, shell_line);
}

std::shared_ptr<Transport> Ssh::start_sftp() const { return start(true, "sftp"); }

std::shared_ptr<Transport> Ssh::start(bool is_subsystem, const std::string& last_word) const {
  std::vector<std::string> words = command_;
  // Another program gets only what rsync would give it. In ssh, the first value of an option holds,
  // so the user's come before ours.
  if (const std::string name = file_name(words.front()); name == "ssh" || name == "ssh.exe")
    words.insert(words.end(), {"-T", "-o", "ConnectTimeout=30", "-o", "ClearAllForwardings=yes"});
  if (is_subsystem) words.emplace_back("-s");
  words.insert(words.end(), {destination_, last_word});
  try {
    // It may ask for a password on our terminal, but Ctrl+C there is for the user's program.
    return std::make_shared<Transport>(
        std::make_unique<Subprocess>(Command{.words = words}, Transport::kStreams,
                                     Subprocess::Job::kShielded),
        destination_);
  } catch (const Error& error) {
    throw Error(error.what(), "Install OpenSSH's client, or name the program with --ssh.");
  }
}

Error Ssh::explain_failure(Transport& transport) const {
  const std::string words = transport.stderr_tail();
  const auto* known = std::ranges::find_if(
      kKnownFailures, [&](const KnownFailure& failure) { return contains(words, failure.words); });
  constexpr KnownFailure kOther = {
      "", "no shell answered",
      "It must have sh, cmd.exe or PowerShell, and a login that starts no other shell. This "
      "should print hello: {ssh} echo hello"};
  const KnownFailure& failure = known == std::end(kKnownFailures) ? kOther : *known;
  return Error(concat("cannot connect to ", destination_, ": ", failure.cause,
                      words.empty() ? "" : concat(". ssh says: \"", words, "\"")),
               replace_all(std::string(failure.fix), "{ssh}",
                           concat(shell_join(command_), " ", shell_join({destination_}))));
}

}  // namespace warptrace
