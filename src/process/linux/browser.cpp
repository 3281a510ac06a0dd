#include "process/browser.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <vector>

#include "base/system.h"

namespace warptrace {
namespace {

bool is_wsl() { return !environment("WSL_DISTRO_NAME").empty(); }

// In a job of its own, so that Ctrl+C here does not close the browser.
bool start_apart(std::string program, std::string argument) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    posix_spawn_file_actions_addopen(&actions, stream, "/dev/null", O_RDWR, 0);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  char* const arguments[] = {program.data(), argument.data(), nullptr};
  pid_t pid = 0;
  const int error = posix_spawnp(&pid, program.c_str(), &actions, &attributes, arguments, environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error == 0) start_background_thread("browser", [pid] { waitpid(pid, nullptr, 0); });
  return error == 0;
}

}  // namespace

bool is_without_desktop() {
  const bool has_screen =
      is_wsl() || !environment("DISPLAY").empty() || !environment("WAYLAND_DISPLAY").empty();
  return !has_screen || !environment("SSH_CONNECTION").empty();
}

bool open_in_browser(const std::string& url) {
  // An editor's remote terminal sets BROWSER to a program that also forwards the port.
  std::vector<std::string> programs = environment_paths("BROWSER");
  if (!is_without_desktop()) {
    if (is_wsl()) programs.insert(programs.end(), {"wslview", "explorer.exe"});
    programs.insert(programs.end(), {"xdg-open", "sensible-browser"});
  }
  return std::ranges::any_of(programs,
                             [&](const std::string& program) { return start_apart(program, url); });
}

}  // namespace warptrace
