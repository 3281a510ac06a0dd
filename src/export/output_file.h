#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/file.h"
#include "export/output_kind.h"

namespace warptrace {

// A file that appears whole or not at all. Until commit(), what was at its path stays there.
// Stdout ("-"), pipes and devices are written as they go. Failures throw Error, as does a file that
// check_replaceable() protects.
class OutputFile {
 public:
  OutputFile(const std::string& path, OutputKind kind);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  bool is_terminal() const;
  void write(std::string_view bytes);
  void commit();

  // For a library that writes by itself: the file that commit() moves into place, if there is one.
  const std::string& draft_path() const { return draft_; }

 private:
  void flush();

  std::string path_;
  OutputKind kind_;
  std::string draft_;
  std::optional<File> file_;
  std::string buffer_;
};

}  // namespace warptrace
