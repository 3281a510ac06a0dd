#include "target/stacks/source_files.h"

#include "base/file.h"
#include "base/file_attributes.h"
#include "base/text.h"
#include "base/whole_files.h"

namespace warptrace {
namespace {

constexpr std::uint64_t kLargestFile = 4 << 20;
constexpr std::size_t kMaxBytes = std::size_t{64} << 20;
constexpr std::size_t kLongestLine = 200;

// A relative path is relative to a folder that we do not know.
bool is_absolute(std::string_view path) { return path.starts_with('/') || path.find(':') == 1; }

std::string read_source(const std::string& path) {
  try {
    const bool is_source = is_absolute(path) && is_regular_file(path) &&
                           File(path, File::Mode::kRead).size() <= kLargestFile;
    return is_source ? read_file(path) : "";
  } catch (const FileError&) {
    return {};
  }
}

// Python and the compilers also take a lone carriage return for the end of a line.
std::vector<std::string> lines_of(const std::string& file) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  std::vector<std::string> lines;
  std::string_view text = file;
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  while (!text.empty()) {
    const std::size_t end = std::min(text.find_first_of("\r\n"), text.size());
    lines.emplace_back(trim(text.substr(0, end)).substr(0, kLongestLine));
    text.remove_prefix(std::min(end + (text.substr(end).starts_with("\r\n") ? 2 : 1), text.size()));
  }
  return lines;
}

}  // namespace

std::string SourceFiles::line(const std::string& path, std::uint32_t number, Time age) {
  const auto [entry, is_new] = lines_by_path_.try_emplace(path);
  if (is_new && bytes_ < kMaxBytes && time_since_change(path) >= age) {
    const std::string text = read_source(path);
    entry->second = lines_of(text);
    bytes_ += text.size() + entry->second.size() * sizeof(std::string);
  }
  return number >= 1 && number <= entry->second.size() ? entry->second[number - 1] : "";
}

}  // namespace warptrace
