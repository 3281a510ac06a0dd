#include <zstd.h>

#include "base/file.h"
#include "base/file_attributes.h"
#include "base/paths.h"
#include "base/system.h"
#include "base/text.h"
#include "base/whole_files.h"
#include "process/standard_streams.h"
#include "protocol/hashing.h"
#include "protocol/jobs.h"
#include "target/agent/cache.h"
#include "target/agent/jobs.h"

namespace warptrace::agent {
namespace {

void tell_host(const Frame& frame) { write_bytes(OutputPipe::kStdout, frame.bytes()); }

bool has_content(const std::string& path, const UploadEntry& entry) {
  return is_regular_file(path) && content_hash(path) == entry.hash;
}

// A name that is harmless on Linux can name a drive, a stream or another folder on Windows.
std::string place_of(const std::string& folder, const UploadEntry& entry) {
  if (kWindows && entry.path.find_first_of("\\:<>\"|?*") != std::string::npos) {
    throw Error(concat("Windows allows no file named ", entry.path),
                "Rename it, or upload the files beside it one by one.");
  }
  return concat(folder, "/", entry.path);
}

// A name may be a file in one run and a folder in the next. What is in the way is kept, since the
// program may have written it.
void make_way(const std::string& folder, const UploadEntry& entry) {
  std::string path = folder;
  const std::vector<std::string_view> parts = split(entry.path, '/');
  for (const std::string_view& part : parts) {
    path += concat("/", part);
    const bool needs_folder = entry.hash.empty() || &part != &parts.back();
    if (path_exists(path) && is_directory(path) != needs_folder)
      move_file(path, concat(path, ".replaced-", wall_time()));
  }
}

class Receiver {
 public:
  void run() {
    const auto offer = decode<UploadOffer>(next_payload());
    UploadRequest wanted{concat(cache_folder(), "/", offer.folder)};
    make_folders(wanted.folder);
    if (offer.is_disposable) mark_as_used(wanted.folder);
    for (std::uint32_t index = 0; index < offer.entries.size(); ++index) {
      const UploadEntry& entry = offer.entries[index];
      const std::string path = place_of(wanted.folder, entry);
      if (entry.hash.empty()) {
        make_way(wanted.folder, entry);
        make_folders(path);
      } else if (!has_content(path, entry)) {
        make_way(wanted.folder, entry);
        wanted.missing.push_back(index);
      } else if (!kWindows && is_executable(path) != entry.is_executable) {
        set_executable(path, entry.is_executable);
      }
    }
    tell_host({FrameKind::kWanted, encode(wanted)});
    for (const std::uint32_t index : wanted.missing)
      store(place_of(wanted.folder, offer.entries[index]), offer.entries[index]);
    tell_host({FrameKind::kStored});
  }

 private:
  std::string next_payload() {
    std::optional<Frame> frame = scanner_.next_from([] { return read_input(kSecond); });
    if (!frame) throw Error("the upload was cut off");
    return std::move(frame->payload);
  }

  void receive_into(const std::string& path) {
    File file(path, File::Mode::kWrite);
    file.truncate(0);
    for (std::string piece; !(piece = next_payload()).empty();) {
      const std::size_t size =
          ZSTD_decompress(buffer_.data(), buffer_.size(), piece.data(), piece.size());
      if (ZSTD_isError(size) != 0) throw Error("the upload is damaged");
      file.write({buffer_.data(), size});
    }
    file.close();
  }

  // Under its name there is only ever a whole file, and a program that runs from it is not hurt.
  void store(const std::string& path, const UploadEntry& entry) {
    make_folders(parent_path(path));
    const std::string partial = concat(parent_path(path), "/.warptrace-upload-", process_id());
    bool has_arrived = false;
    try {
      receive_into(partial);
      has_arrived = has_content(partial, entry);
      if (!has_arrived) throw Error(concat(entry.path, " changed while it was sent"), "Try again.");
      set_executable(partial, entry.is_executable);
      move_file(partial, path);
    } catch (const Error&) {
      remove_path(partial);
      // Windows cannot replace a file that another run has just stored and loaded.
      if (!has_arrived || !has_content(path, entry)) throw;
    }
    set_executable(path, entry.is_executable);
  }

  FrameScanner scanner_;
  std::string buffer_ = std::string(kUploadPiece, '\0');
};

}  // namespace

int receive(const Arguments& /*arguments*/) try {
  Receiver().run();
  return 0;
} catch (const Error& error) {
  tell_host(failure_frame(error));
  return 1;
}

}  // namespace warptrace::agent
