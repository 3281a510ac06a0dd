#include "export/live_file.h"

#include <algorithm>

#include "base/paths.h"
#include "base/terminal.h"
#include "base/text.h"

namespace warptrace {
namespace {

// warptrace-1.wtr, warptrace-2.wtr and so on, so that the newest has the highest number.
File create_numbered_file() {
  constexpr std::string_view kPrefix = "warptrace-";
  constexpr std::string_view kSuffix = ".wtr";
  std::uint64_t number = 0;
  for (const std::string& name : list_directory(".")) {
    if (!name.starts_with(kPrefix) || !name.ends_with(kSuffix)) continue;
    const std::string digits =
        name.substr(kPrefix.size(), name.size() - kPrefix.size() - kSuffix.size());
    number = std::max<std::uint64_t>(number, parse_number<std::uint32_t>(digits).value_or(0));
  }
  for (;;) {
    try {
      return {concat(kPrefix, ++number, kSuffix), File::Mode::kCreateNew};
    } catch (const FileError& error) {
      if (error.code() == std::errc::file_exists) continue;
      throw Error(error.what(), "Name a file in a writable folder with -o.");
    }
  }
}

}  // namespace

File open_recording(const std::string& output, OutputKind kind) {
  if (output == "-") throw Error("stdout belongs to the program", "Name a file with -o.");
  check_replaceable(output, kind);
  File file = output.empty() ? create_numbered_file() : File(output, File::Mode::kWrite);
  if (output != "/dev/null" && !file.identity().empty() &&
      file.identity() == output_identity(Output::kStdout)) {
    throw Error(concat(output, " is the program's stdout"), "Name another file with -o.");
  }
  if (file.is_regular() && !file.try_lock())
    throw Error(concat("another warptrace is recording to ", file.path()), "Choose another name.");
  return file;
}

}  // namespace warptrace
