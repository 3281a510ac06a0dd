#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "base/file.h"
#include "base/system.h"
#include "protocol/facts.h"

namespace warptrace::probe {

using facts::Strings;

// A machine's files by the paths that its own programs use: this machine's, or those under a root.
// Links under a root stay inside it, and a Windows drive ignores case wherever it is mounted.
// Nothing throws: what cannot be read becomes a note.
class Tree {
 public:
  // "" for this machine.
  explicit Tree(const std::string& root);

  bool is_running() const { return root_.empty(); }
  bool is_windows() const { return is_windows_; }

  // The machine's own name for a path that the user gave, which may also start with the root.
  std::string own_path(const std::string& given) const;

  // With links followed; "" if there is no such file.
  std::string real_path(const std::string& path);
  bool exists(const std::string& path) { return !real_path(path).empty(); }
  bool is_folder(const std::string& path);

  // The names in a folder, sorted.
  const Strings& list(const std::string& folder);

  // The existing paths that match `pattern`, whose parts may hold `*`. `folder` is taken as it is.
  Strings find(const std::string& folder, std::string_view pattern);
  // The first match of the first pattern that has one, or "".
  std::string first(const std::string& folder, std::initializer_list<std::string_view> patterns);

  // Regular files only, since a pipe or a device could block.
  std::optional<File> open(const std::string& path);
  // "" if it is missing.
  std::string bytes(const std::string& path);
  std::string text(const std::string& path);

  void note(std::string message) { notes_.insert(std::move(message)); }
  Strings notes() const { return {notes_.begin(), notes_.end()}; }

 private:
  std::string host_path(const std::string& real) const;
  std::string resolve(const std::string& path, int& links_left);
  std::string step(const std::string& folder, std::string name, int& links_left);

  std::string root_;
  std::string given_root_;
  bool is_windows_ = kWindows;
  std::map<std::string, std::string> real_paths_;
  std::map<std::string, Strings> listings_;
  std::set<std::string> notes_;
};

// The value of "KEY=VALUE" or "KEY: VALUE" on a line of its own, without quotes.
std::string setting(std::string_view text, std::string_view key, char separator = '=');

// Adds what is not empty and not there yet.
void add_new(Strings& list, const std::string& item);
void add_new(Strings& list, const Strings& items);

}  // namespace warptrace::probe
