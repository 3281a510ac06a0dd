#include "formats/input.h"

#include <utility>

#include "base/text.h"

namespace warptrace {
namespace {

constexpr std::size_t kStartSize = std::size_t{1} << 20;

class FileStream : public ByteStream {
 public:
  FileStream(File file, const Progress& progress)
      : file_(std::move(file)), size_(file_.is_regular() ? file_.size() : 0), progress_(progress) {}

 protected:
  std::size_t produce(std::span<char> buffer) override {
    const std::size_t count = file_.read(buffer);
    done_ += count;
    // Also of a pipe, whose size is unknown, since that is when the caller can stop us.
    progress_(size_ > 0 ? static_cast<double>(done_) / static_cast<double>(size_) : 0);
    return count;
  }

 private:
  File file_;
  std::uint64_t size_;
  std::uint64_t done_ = 0;
  const Progress& progress_;
};

class MemoryStream : public ByteStream {
 public:
  explicit MemoryStream(std::string_view bytes) : rest_(bytes) {}

 protected:
  std::size_t produce(std::span<char> buffer) override {
    const std::size_t count = rest_.copy(buffer.data(), buffer.size());
    rest_.remove_prefix(count);
    return count;
  }

 private:
  std::string_view rest_;
};

}  // namespace

Input::Input(const std::string& path, Progress progress, std::string fields)
    : fields_(std::move(fields)) {
  if (progress) progress_ = std::move(progress);
  File file = path == "-" ? File::standard_input() : File(path, File::Mode::kRead);
  name_ = file.path();
  is_plain_file_ = path != "-" && file.is_regular();
  stream_ = std::make_unique<FileStream>(std::move(file), progress_);
  unwrap();
}

Input::Input(std::string_view bytes)
    : name_("the input"), stream_(std::make_unique<MemoryStream>(bytes)) {
  unwrap();
}

void Input::unwrap() {
  constexpr int kMaxLayers = 2;  // web servers pack what is packed already
  for (int layer = 0; layer < kMaxLayers && stream_->peek(2) == "\x1F\x8B"; ++layer) {
    stream_ = gunzip(std::move(stream_));
    is_plain_file_ = false;
  }
  if (decode_text(stream_)) is_plain_file_ = false;
}

std::string_view Input::start() { return stream_->peek(kStartSize); }

std::string Input::path_on_disk(std::string_view suffix) {
  if (is_plain_file_) return name_;
  std::string path = concat(folder_.emplace().path(), "/input", suffix);
  File copy(path, File::Mode::kCreateNew);
  std::string block(start().size(), '\0');
  while (const std::size_t count = stream_->read(block)) copy.write({block.data(), count});
  copy.close();
  if (stream_->is_damaged()) {
    throw Error("it is a gzip file that is cut short or damaged", "Copy it again in binary mode.");
  }
  return path;
}

}  // namespace warptrace
