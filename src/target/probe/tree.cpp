#include "target/probe/tree.h"

#include <algorithm>

#include "base/native_path.h"
#include "base/paths.h"
#include "base/spelling.h"
#include "base/system.h"
#include "base/text.h"
#include "protocol/facts_names.h"

namespace warptrace::probe {
namespace {

constexpr int kMaxLinks = 40;  // as in Linux
constexpr std::size_t kLargestFile = std::size_t{32} << 20;

std::string child(const std::string& folder, std::string_view name) {
  return concat(folder, folder.ends_with('/') ? "" : "/", name);
}

bool is_windows_drive(const std::string& root) {
  return !path_exists(root + "/etc") && !path_exists(root + "/usr") &&
         std::ranges::any_of(list_directory(root), [](const std::string& name) {
           const std::string lower = lower_case(name);
           return lower == "windows" || lower == "program files" || lower == "programdata" ||
                  lower == "users";
         });
}

}  // namespace

Tree::Tree(const std::string& root) {
  if (root.empty()) return;
  root_ = warptrace::real_path(root);
  given_root_ = facts::tidy_path(root, kWindows);
  is_windows_ = is_windows_drive(root_);
}

std::string Tree::own_path(const std::string& given) const {
  std::string path = facts::tidy_path(given, is_windows_);
  if (path.empty()) return path;
  if (is_running()) {
    std::error_code ignored;
    return facts::tidy_path(utf8(fs::absolute(native(path), ignored)), kWindows);
  }
  for (const std::string& root : {root_, given_root_}) {
    if (!facts::is_within(path, root)) continue;
    path.erase(0, root.size());
    break;
  }
  if (facts::has_drive(path)) return path;
  return facts::tidy_path(concat(is_windows_ ? "C:/" : "/", path), is_windows_);
}

std::string Tree::host_path(const std::string& real) const {
  if (is_running()) return real.ends_with(':') ? real + "/" : real;
  return root_ + (is_windows_ ? real.substr(2) : real);
}

// The real path of `name` in the real `folder`.
std::string Tree::step(const std::string& folder, std::string name, int& links_left) {
  if (name == ".") return folder;
  if (name == "..") return facts::folder_of(folder).empty() ? folder : facts::folder_of(folder);
  if (is_windows_) {
    const Strings& names = list(folder);
    const auto found = std::ranges::find(names, lower_case(name), lower_case);
    if (found != names.end()) name = *found;
  }
  std::string path = child(folder, name);
  std::error_code error;
  const fs::file_status status = fs::symlink_status(native(host_path(path)), error);
  if (error == std::errc::permission_denied)
    note(concat("cannot read ", folder, ": ", error.message()));
  if (!fs::exists(status)) return "";
  if (!fs::is_symlink(status)) return path;

  const std::string target = utf8(fs::read_symlink(native(host_path(path)), error));
  std::string real;
  if (!error && --links_left > 0) {
    const bool is_absolute = target.starts_with('/') || facts::has_drive(target);
    const bool names_root = !is_running() && (is_windows_ || facts::is_within(target, root_));
    if (is_absolute) {
      real = resolve(names_root ? own_path(target) : target, links_left);
    } else {
      real = resolve(child(folder, target), links_left);
    }
  }
  if (real.empty()) note(concat(path, " is a broken link to ", target));
  return real;
}

std::string Tree::resolve(const std::string& path, int& links_left) {
  if (const auto known = real_paths_.find(path); known != real_paths_.end()) return known->second;
  std::string real;
  if (path == "/") {
    real = is_windows_ ? "C:" : "/";
  } else if (is_windows_ && path.size() == 2 && facts::has_drive(path)) {
    if (is_running()) real = path;
    if (lower_case(path) == "c:") real = "C:";
  } else if (is_running() && is_windows_ && path.starts_with("//")) {
    if (path_exists(path)) real = path;
  } else if (const std::string folder = facts::folder_of(path); !folder.empty()) {
    real = resolve(folder, links_left);
    if (!real.empty() && !path.ends_with('/')) real = step(real, facts::name_of(path), links_left);
  }
  return real_paths_[path] = real;
}

std::string Tree::real_path(const std::string& path) {
  constexpr std::size_t kLongestPath = 4096;
  int links_left = kMaxLinks;
  return path.size() > kLongestPath || path.find('\0') != std::string::npos
             ? ""
             : resolve(path, links_left);
}

bool Tree::is_folder(const std::string& path) {
  const std::string real = real_path(path);
  return !real.empty() && is_directory(host_path(real));
}

const Strings& Tree::list(const std::string& folder) {
  const std::string real = real_path(folder);
  const auto [listing, is_new] = listings_.try_emplace(real);
  if (!is_new || real.empty()) return listing->second;
  std::error_code error;
  for (fs::directory_iterator entry(native(host_path(real)), error);
       !error && entry != fs::end(entry); entry.increment(error)) {
    listing->second.push_back(utf8(entry->path().filename()));
  }
  if (error && error != std::errc::not_a_directory)
    note(concat("cannot read ", folder, ": ", error.message()));
  std::ranges::sort(listing->second);
  return listing->second;
}

Strings Tree::find(const std::string& folder, std::string_view pattern) {
  if (folder.empty()) return {};
  Strings paths = {folder};
  for (const std::string_view part : split(pattern, '/')) {
    Strings deeper;
    for (const std::string& parent : paths) {
      if (!contains(part, "*")) {
        deeper.push_back(child(parent, part));
        continue;
      }
      for (const std::string& name : list(parent)) {
        if (is_windows_ ? matches_wildcard(lower_case(name), lower_case(part))
                        : matches_wildcard(name, part)) {
          deeper.push_back(child(parent, name));
        }
      }
    }
    paths = std::move(deeper);
  }
  std::erase_if(paths, [this](const std::string& path) { return !exists(path); });
  return paths;
}

std::string Tree::first(const std::string& folder,
                        std::initializer_list<std::string_view> patterns) {
  for (const std::string_view pattern : patterns) {
    if (const Strings found = find(folder, pattern); !found.empty()) return found.front();
  }
  return "";
}

std::optional<File> Tree::open(const std::string& path) {
  const std::string real = real_path(path);
  std::error_code ignored;
  if (real.empty() || !fs::is_regular_file(native(host_path(real)), ignored)) return std::nullopt;
  try {
    return File(host_path(real), File::Mode::kRead);
  } catch (const FileError& error) {
    note(concat("cannot read ", path, ": ", error.code().message()));
    return std::nullopt;
  }
}

std::string Tree::bytes(const std::string& path) {
  std::optional<File> file = open(path);
  std::string content;
  try {
    // By pieces, because the files of /proc and /sys do not know their size.
    std::string piece(16384, '\0');
    for (std::size_t size = 1; file && size > 0 && content.size() < kLargestFile;) {
      size = file->read(piece);
      content.append(piece, 0, size);
    }
  } catch (const FileError& error) {
    note(concat("cannot read ", path, ": ", error.code().message()));
  }
  return content;
}

std::string Tree::text(const std::string& path) { return decode_text(bytes(path)); }

std::string setting(std::string_view text, std::string_view key, char separator) {
  for (const std::string_view line : split(text, '\n')) {
    const std::size_t at = line.find(separator);
    if (at == std::string_view::npos || trim(line.substr(0, at)) != key) continue;
    std::string_view value = trim(line.substr(at + 1));
    if (value.size() >= 2 && (value[0] == '"' || value[0] == '\'') && value.back() == value[0])
      value = value.substr(1, value.size() - 2);
    return std::string(value);
  }
  return "";
}

void add_new(Strings& list, const std::string& item) {
  if (!item.empty() && std::ranges::find(list, item) == list.end()) list.push_back(item);
}

void add_new(Strings& list, const Strings& items) {
  for (const std::string& item : items) add_new(list, item);
}

}  // namespace warptrace::probe
