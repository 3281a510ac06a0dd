#include "target/agent/cache.h"

#include "base/file.h"
#include "base/file_attributes.h"
#include "base/paths.h"
#include "base/system.h"
#include "base/text.h"

namespace warptrace::agent {
namespace {

constexpr std::string_view kMark = ".warptrace-used";
constexpr Time kKeptFor = 3600 * kSecond * 24 * 30;

}  // namespace

std::string cache_folder() { return parent_path(parent_path(executable_path())); }

void mark_as_used(const std::string& folder) {
  const std::string path = concat(folder, "/", kMark);
  try {
    File(path, File::Mode::kAppend).close();
  } catch (const FileError&) {
    return;  // a full disk must not stop a run that needs no room
  }
  touch(path);
}

void clear_unused_folders() {
  for (const std::string& mark : find_paths(cache_folder(), concat("*/", kMark))) {
    if (time_since_change(mark) > kKeptFor) remove_path(parent_path(mark));
  }
}

}  // namespace warptrace::agent
