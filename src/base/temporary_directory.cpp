#include "base/temporary_directory.h"

#include "base/text.h"

namespace warptrace {
namespace {

constexpr std::string_view kFolderPrefix = "warptrace-";
constexpr std::string_view kOwnersLock = "/.warptrace-lock";

void remove_abandoned_folders() {
  for (const std::string& path :
       find_paths(TemporaryDirectory::root(), concat(kFolderPrefix, "*", kOwnersLock))) {
    try {
      // An owner writes to it only once it has the lock.
      File lock(path, File::Mode::kRead);
      if (lock.size() == 0 || lock.lock_state() != File::Lock::kFree) continue;
      lock.close();
      remove_path(parent_path(path));
    } catch (const FileError&) {
      continue;
    }
  }
}

}  // namespace

TemporaryDirectory::TemporaryDirectory(std::string_view purpose) {
  remove_abandoned_folders();
  path_ = make(concat(kFolderPrefix, purpose, purpose.empty() ? "" : "-"));
  try {
    lock_.emplace(concat(path_, kOwnersLock), File::Mode::kCreateNew);
    if (lock_->try_lock()) lock_->write("in use while locked\n");
  } catch (const FileError&) {
    remove();
    throw;
  }
}

void TemporaryDirectory::remove() {
  lock_.reset();  // Windows removes no folder with an open file
  remove_path(path_);
}

}  // namespace warptrace
