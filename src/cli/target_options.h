#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cli/options.h"
#include "remote/machine.h"

namespace warptrace {

// Where a command does its work, and how its program runs there.
//
//   target_.declare(options);
//   target_.declare_program_options(options);
//   ...
//   const std::unique_ptr<Machine> machine = target_.connect();
//   machine->start_in_foreground(target_.prepare(*machine, words));
class TargetOptions {
 public:
  // --host, --wsl and --ssh.
  void declare(Options& options, bool takes_many_hosts = false);
  // --upload, --cwd and --env.
  void declare_program_options(Options& options);

  bool is_remote() const { return !hosts_.empty() || wsl_.has_value(); }
  // The first --host without its user, or "".
  std::string first_host() const;
  // These options as they were given, for a command that the user can paste.
  std::vector<std::string> as_words() const;
  const Variables& environment() const { return environment_; }

  // Throws Error on wrong usage. connect() checks too, but its errors may also be the network's.
  void check() const;

  // This machine, if no other was named. Throws Error.
  std::unique_ptr<Machine> connect() const;
  std::vector<std::unique_ptr<Machine>> connect_all() const;

  // Adds to what prepare() uploads.
  void add_upload(std::string path) { uploads_.push_back(std::move(path)); }

  // Uploads, and returns the command with its folder and environment. Throws Error.
  Command prepare(Machine& machine, std::vector<std::string> words);

  // After prepare(): the path on the target of what was uploaded from there. Any other stays.
  std::string path_on_target(const std::string& path) const;

 private:
  std::unique_ptr<Machine> connect_to(const std::optional<std::string>& host) const;

  std::vector<std::string> hosts_;
  std::optional<std::string> wsl_;
  std::string ssh_;
  std::vector<std::string> uploads_;
  std::string directory_;
  Variables environment_;
  std::string workspace_;
};

}  // namespace warptrace
