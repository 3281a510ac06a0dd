// The kinds of file that warptrace writes, and the one rule for replacing an existing file.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace warptrace {

enum class OutputKind {
  kRecording,
  kPerfetto,
  kSqlite,
  kCsv,          // any table
  kCsvOfEvents,  // any but the samples, which is a log that could not be taken again
  kCsvLog,       // the monitor's
  kFolded,
  kHtml,
  kFacts,
};

// In any letter case.
std::optional<OutputKind> kind_by_extension(std::string_view path);

// Throws Error unless a file of this kind may take the place of what is at `path`: nothing, an
// empty file, a stream, or a file of the same kind that nobody is recording to. The kind is told by
// the content, or by the extension unless the content shows it to be something else.
void check_replaceable(const std::string& path, OutputKind kind);

}  // namespace warptrace
