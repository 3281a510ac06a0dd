#include "library/file_versions.h"

#include "base/error.h"
#include "base/native_path.h"
#include "base/paths.h"
#include "base/text.h"
#include "base/whole_files.h"

namespace warptrace {

FileVersions::Version::Version(std::string name) : path(std::move(name)), real(real_path(path)) {
  std::error_code ignored;  // each then gives a value that no file has
  size = fs::file_size(native(path), ignored);
  changed = fs::last_write_time(native(path), ignored);
}

FileVersions::FileVersions(const std::vector<std::string>& paths) {
  for (const std::string& path : paths) {
    if (is_regular_file(path)) versions_.emplace_back(path);
  }
}

void FileVersions::require_unchanged() const {
  for (const Version& opened : versions_) {
    const Version now(opened.path);
    if (now.real != opened.real) {
      throw Error(concat(opened.path, " must be read again, and its name now leads elsewhere"),
                  "Go back to the folder in which it was opened, or open it again.");
    }
    if (now != opened) {
      throw Error(concat(opened.path, " must be read again, and has changed since it was opened"),
                  "Open it again. Of a job that is still running, open a warptrace snapshot.");
    }
  }
}

}  // namespace warptrace
