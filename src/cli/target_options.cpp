#include "cli/target_options.h"

#include <algorithm>

#include "base/paths.h"
#include "base/text.h"
#include "local/local_machine.h"
#include "remote/remote_machine.h"
#include "remote/upload.h"
#include "target/installation.h"

namespace warptrace {
namespace {

std::optional<Parts> installed_parts(const Platform& platform) {
  // The target has named its CPU, and must not name a folder of ours that way.
  if (platform.cpu.find_first_of("/\\.") != std::string::npos) return std::nullopt;
  const std::string folder = parts_folder(platform);
  Parts parts{concat(folder, "/", agent_name(platform)),
              concat(folder, "/", collector_name(platform))};
  if (!path_exists(parts.agent) || !path_exists(parts.collector)) return std::nullopt;
  return parts;
}

// With links followed in all but its last part, which keeps its name when it is uploaded.
std::string absolute(const std::string& path) {
  const std::string name = file_name(path);
  if (name.empty() || name == "." || name == "..") return real_path(concat(path, "/."));
  const std::string parent = parent_path(path);
  return concat(real_path(parent.empty() ? "." : parent), "/", name);
}

std::string without_last_slash(std::string path) {
  if (path.ends_with('/')) path.pop_back();
  return path;
}

// What follows `upload` in `path`, if that leads into it.
std::optional<std::string> rest_within(const std::string& upload, const std::string& path) {
  std::string typed = kWindows ? replace_all(path, "\\", "/") : path;
  const std::string wanted = without_last_slash(absolute(path));
  const std::string root = without_last_slash(absolute(upload));
  if (wanted == root || wanted.starts_with(root + "/"))
    return concat(wanted.substr(root.size()), typed.ends_with('/') ? "/" : "");
  // It may enter the upload and leave by a link, whose files are uploaded too.
  if (!typed.starts_with('/') && !(kWindows && contains(typed, ":"))) typed.insert(0, "./");
  const std::string real_root = real_path(concat(upload, "/."));
  for (auto end = typed.find('/', 1); end != std::string::npos; end = typed.find('/', end + 1)) {
    std::string rest = typed.substr(end);
    if (!contains(rest + "/", "/../") && real_path(typed.substr(0, end) + "/.") == real_root)
      return rest;
  }
  return std::nullopt;
}

}  // namespace

void TargetOptions::declare(Options& options, bool takes_many_hosts) {
  const auto take_host = [this, takes_many_hosts](const std::string& host) {
    if (!takes_many_hosts && !hosts_.empty()) throw Error("only monitor takes several");
    if (std::ranges::count(hosts_, host) > 0) throw Error(concat(host, " is named twice"));
    hosts_.push_back(host);
  };
  options.option("--host", "[USER@]HOST", take_host,
                 takes_many_hosts ? "Work on this machine, over SSH; repeat it for more"
                                  : "Work on this machine, over SSH");
  options.option_with_default(
      "--wsl", "DISTRO", [this](const std::string& distribution) { wsl_ = distribution; },
      "Go on from Windows into its WSL2");
  options.text("--ssh", "COMMAND", ssh_, "How to run ssh, such as 'ssh -p 2222'");
}

void TargetOptions::declare_program_options(Options& options) {
  options.option(
      "--upload", "PATH", [this](const std::string& path) { add_upload(path); },
      "Copy this file or folder to the host first, and run beside it");
  options.text("--cwd", "DIR", directory_, "The folder in which the program runs");
  const auto take_variable = [this](const std::string& text) {
    const std::size_t equals = text.find('=');
    if (equals == 0 || equals == std::string::npos)
      throw Error(concat("'", text, "' is not NAME=VALUE"));
    environment_.emplace_back(text.substr(0, equals), text.substr(equals + 1));
  };
  options.option("--env", "NAME=VALUE", take_variable, "Set a variable for the program");
}

std::string TargetOptions::first_host() const {
  return hosts_.empty() ? "" : hosts_.front().substr(hosts_.front().rfind('@') + 1);
}

std::vector<std::string> TargetOptions::as_words() const {
  std::vector<std::string> words;
  for (const std::string& host : hosts_) words.insert(words.end(), {"--host", host});
  if (wsl_) words.push_back(wsl_->empty() ? "--wsl" : "--wsl=" + *wsl_);
  if (!ssh_.empty()) words.insert(words.end(), {"--ssh", ssh_});
  for (const std::string& path : uploads_) words.insert(words.end(), {"--upload", path});
  if (!directory_.empty()) words.insert(words.end(), {"--cwd", directory_});
  for (const auto& [name, value] : environment_)
    words.insert(words.end(), {"--env", concat(name, "=", value)});
  return words;
}

void TargetOptions::check() const {
  for (const std::string& host : hosts_) std::ignore = Ssh(host, ssh_.empty() ? "ssh" : ssh_);
  if (!ssh_.empty() && hosts_.empty()) throw Error("--ssh needs --host");
  if (!uploads_.empty() && !is_remote()) throw Error("--upload needs --host or --wsl");
  if (wsl_ && wsl_->starts_with('-'))
    throw Error(concat("--wsl: '", *wsl_, "' is not a distribution's name"));
  for (const std::string& path : uploads_) {
    if (path.empty()) throw Error("--upload: the path is empty", "Name a file or folder.");
    if (!path_exists(path))
      throw Error(concat("--upload: there is no ", path), "Name a file or folder on this machine.");
  }
}

std::unique_ptr<Machine> TargetOptions::connect_to(const std::optional<std::string>& host) const {
  std::unique_ptr<Machine> machine =
      host ? connect_over_ssh(Ssh(*host, ssh_.empty() ? "ssh" : ssh_), installed_parts)
           : local_machine();
  return wsl_ ? connect_to_wsl(std::move(machine), *wsl_, installed_parts) : std::move(machine);
}

std::unique_ptr<Machine> TargetOptions::connect() const {
  check();
  return connect_to(hosts_.empty() ? std::nullopt : std::optional(hosts_.front()));
}

// One after the other, since each may ask for a password.
std::vector<std::unique_ptr<Machine>> TargetOptions::connect_all() const {
  std::vector<std::unique_ptr<Machine>> machines;
  machines.push_back(connect());
  for (std::size_t at = 1; at < hosts_.size(); ++at) machines.push_back(connect_to(hosts_[at]));
  return machines;
}

Command TargetOptions::prepare(Machine& machine, std::vector<std::string> words) {
  Command command{std::move(words), environment_, directory_};
  // Quoted, the tilde has escaped our own shell, and the agent starts in the home folder.
  if (machine.is_remote() && (directory_ == "~" || directory_.starts_with("~/")))
    command.directory.replace(0, 1, ".");
  if (uploads_.empty()) return command;
  workspace_ = upload_to_workspace(machine, uploads_);
  if (directory_.empty()) command.directory = workspace_;
  // A word is left as it is wherever it still leads to the same file.
  for (std::string& word : command.words) {
    const bool is_program = &word == command.words.data();
    const std::string there = path_on_target(word);
    const bool still_leads_there =
        directory_.empty() &&
        concat(workspace_, "/", place_in_workspace(word)) == without_last_slash(there) &&
        real_path(place_in_workspace(word)) == real_path(without_last_slash(word)) &&
        !word.starts_with('/');
    if (is_program ? !is_directory(word) : !still_leads_there && word != ".") word = there;
  }
  return command;
}

std::string TargetOptions::path_on_target(const std::string& path) const {
  if (workspace_.empty() || !path_exists(path)) return path;
  for (const std::string& upload : uploads_) {
    const std::optional<std::string> rest = rest_within(upload, path);
    if (!rest) continue;
    const std::string place = place_in_workspace(upload);
    return concat(workspace_, place == "." ? "" : "/" + place, *rest);
  }
  return path;
}

}  // namespace warptrace
