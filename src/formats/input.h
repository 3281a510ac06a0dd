#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/file.h"
#include "base/temporary_directory.h"
#include "formats/byte_stream.h"

namespace warptrace {

// Is told which share of a job is done, from 0 to 1, on any thread.
using Progress = std::function<void(double)>;

// The content of a file, unpacked and with any text in UTF-8.
class Input {
 public:
  // "-" is standard input. Throws Error.
  Input(const std::string& path, Progress progress, std::string fields = {});
  explicit Input(std::string_view bytes);
  Input(const Input&) = delete;
  Input& operator=(const Input&) = delete;
  ~Input() = default;

  const std::string& name() const { return name_; }
  // What the user said its columns are, in case it is a CSV file without a header.
  const std::string& fields() const { return fields_; }
  ByteStream& bytes() { return *stream_; }

  // Enough of the content to tell its format.
  std::string_view start();

  // Whether the file named name() holds the content as it is, and can be opened again.
  bool is_plain_file() const { return is_plain_file_; }

  // A file with the content, for readers that jump about. It lasts as long as this object.
  std::string path_on_disk(std::string_view suffix);

  // For readers that do not read bytes(), which reports by itself.
  const Progress& progress() const { return progress_; }

 private:
  void unwrap();

  std::string name_;
  std::string fields_;
  Progress progress_ = [](double) {};
  std::unique_ptr<ByteStream> stream_;
  bool is_plain_file_ = false;
  std::optional<TemporaryDirectory> folder_;
};

}  // namespace warptrace
