#include "export/output_file.h"

#include "base/paths.h"
#include "base/system.h"
#include "base/terminal.h"
#include "base/text.h"
#include "base/whole_files.h"

namespace warptrace {

OutputFile::OutputFile(const std::string& path, OutputKind kind) : path_(path), kind_(kind) {
  if (path == "-") return;
  // These stand for a stream even when the shell has pointed it at a file.
  const bool is_stream = path.starts_with("/dev/std") || path.starts_with("/dev/fd/");
  if (is_stream || (path_exists(path) && !is_regular_file(path))) {
    file_.emplace(path, File::Mode::kAppend);
    return;
  }
  check_replaceable(path, kind);
  path_ = real_path(path);
  draft_ = concat(parent_path(path_), "/.warptrace-", process_id(), "-", wall_time(), ".part");
  remove_if_interrupted(draft_);
  try {
    file_.emplace(draft_, File::Mode::kCreateNew);
  } catch (const FileError& error) {
    throw FileError("write", path, error.code());
  }
}

OutputFile::~OutputFile() {
  if (draft_.empty()) return;
  remove_path(draft_);
  remove_if_interrupted("");
}

bool OutputFile::is_terminal() const {
  return !file_ && terminal_style(Output::kStdout).is_terminal;
}

void OutputFile::write(std::string_view bytes) {
  constexpr std::size_t kBufferSize = std::size_t{1} << 20;
  buffer_ += bytes;
  if (buffer_.size() >= kBufferSize) flush();
}

void OutputFile::flush() {
  if (!file_) print_result(buffer_);
  try {
    if (file_) file_->write(buffer_);
  } catch (const FileError& error) {
    if (error.code() != std::errc::broken_pipe) throw FileError("write", path_, error.code());
  }
  buffer_.clear();
}

void OutputFile::commit() {
  flush();
  if (file_) file_->close();
  if (draft_.empty()) return;
  check_replaceable(path_, kind_);  // a recording may have begun there since
  move_file(draft_, path_);
}

}  // namespace warptrace
