#include "process/linux/spawn.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "base/error.h"
#include "base/linux/errors.h"
#include "base/paths.h"
#include "base/text.h"

namespace warptrace {
namespace {

std::string signal_name(int signal) {
  constexpr std::pair<int, const char*> kNames[] = {
      {SIGHUP, "SIGHUP"},   {SIGINT, "SIGINT"},   {SIGQUIT, "SIGQUIT"}, {SIGILL, "SIGILL"},
      {SIGABRT, "SIGABRT"}, {SIGBUS, "SIGBUS"},   {SIGFPE, "SIGFPE"},   {SIGKILL, "SIGKILL"},
      {SIGSEGV, "SIGSEGV"}, {SIGPIPE, "SIGPIPE"}, {SIGTERM, "SIGTERM"}};
  for (const auto& [number, name] : kNames) {
    if (number == signal) return name;
  }
  return concat("signal ", signal);
}

std::vector<std::string> merged_environment(const Command& command) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) entries.emplace_back(*entry);
  for (const auto& [name, value] : command.environment) {
    const std::string prefix = name + "=";
    std::erase_if(entries, [&](const std::string& entry) { return entry.starts_with(prefix); });
    entries.push_back(prefix + value);
  }
  return entries;
}

std::vector<char*> pointers_to(std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1);
  std::ranges::transform(strings, pointers.begin(), [](std::string& s) { return s.data(); });
  return pointers;
}

struct Failure {
  int error = 0;
  int is_of_directory = 0;
};

Error explain(const Command& command, Failure failure) {
  const std::string reason = std::generic_category().message(failure.error);
  if (failure.is_of_directory != 0) {
    return Error(concat("cannot enter ", command.directory, ": ", reason),
                 "Name a folder that exists and that you may enter.");
  }
  const std::string& program = command.words.front();
  const bool is_elsewhere = !command.directory.empty() && !program.starts_with('/');
  const std::string path = is_elsewhere ? concat(command.directory, "/", program) : program;
  const std::string cause = concat("cannot run ", program, ": ");
  if (failure.error == EACCES) {
    return is_directory(path)
               ? Error(cause + "it is a folder", "Name the program in it.")
               : Error(cause + "permission denied",
                       "Make it executable (chmod +x), or name its interpreter before it.");
  }
  if (failure.error != ENOENT) return Error(cause + reason);
  if (!path_exists(path)) return Error(concat(cause, kNoSuchProgram), "Check its name and PATH.");
  if (!contains(program, "/"))
    return Error(cause + "it is not on PATH", concat("Write ./", program));
  return Error(cause + "its interpreter does not exist",
               "Check its #! line, which must not end in a Windows line break.");
}

}  // namespace

pid_t spawn(const Command& command, const std::function<void()>& prepare) {
  if (command.words.empty()) throw Error("there is no program to run");
  std::vector<std::string> words = command.words;
  std::vector<std::string> variables = merged_environment(command);
  const std::vector<char*> argv = pointers_to(words);
  std::vector<char*> envp = pointers_to(variables);

  std::array<int, 2> back{};  // carries the failure, or closes on a successful exec
  if (pipe2(back.data(), O_CLOEXEC) != 0) throw explain(command, {errno});
  const pid_t pid = fork();
  Failure failure{errno};
  if (pid == 0) {
    prepare();
    failure.is_of_directory = command.directory.empty() ? 0 : chdir(command.directory.c_str());
    if (failure.is_of_directory == 0) {
      environ = envp.data();
      execvp(argv.front(), argv.data());
    }
    failure.error = errno;
    _exit(write(back[1], &failure, sizeof failure) < 0 ? 126 : 127);
  }
  close(back[1]);
  const bool failed = pid < 0 || retry([&] { return read(back[0], &failure, sizeof failure); }) > 0;
  close(back[0]);
  if (!failed) return pid;
  if (pid > 0) waitpid(pid, nullptr, 0);
  throw explain(command, failure);
}

ExitStatus exit_status_from(int status) {
  if (!WIFSIGNALED(status)) return {.code = WEXITSTATUS(status), .signal_name = {}};
  return {.code = 128 + WTERMSIG(status), .signal_name = signal_name(WTERMSIG(status))};
}

}  // namespace warptrace
