#include "cli/stall_files.h"

#include "base/paths.h"
#include "base/terminal.h"
#include "base/text.h"
#include "base/whole_files.h"
#include "loader/trace_files.h"

namespace warptrace {

std::string StallFiles::unused_path() const {
  std::string_view stem = recording_.path();
  if (stem.ends_with(".wtr")) stem.remove_suffix(4);
  for (std::uint64_t number = 1;; ++number) {
    if (std::string path = concat(stem, kStallFileInfix, number, ".wtr"); !path_exists(path))
      return path;
  }
}

void StallFiles::save(const UnaskedSnapshot& snapshot) {
  const auto known = paths_.find(snapshot.number);
  const std::string path = known == paths_.end() ? unused_path() : known->second;
  const std::string draft = draft_path_for(path);
  try {
    remove_path(draft);
    WtrWriter writer(File(draft, File::Mode::kCreateNew));
    recording_.write_snapshot(snapshot.cut, writer);
    writer.close();
    move_file(draft, path);
    tell_user(concat(snapshot.cause, "; saved ", path, known == paths_.end() ? "" : " anew"));
    paths_[snapshot.number] = path;
  } catch (const Error& error) {
    remove_path(draft);
    tell_user(concat(snapshot.cause, ", but no snapshot could be saved: ", error.with_fix()));
  }
}

}  // namespace warptrace
