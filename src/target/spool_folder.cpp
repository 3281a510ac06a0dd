#include "target/spool_folder.h"

#include "base/paths.h"
#include "base/system.h"
#include "base/text.h"

namespace warptrace {

SpoolFolder::SpoolFolder(const CaptureSettings& settings) try
    : folder_("spool"), buffer_(std::size_t{1} << 20, '\0') {
  lock_.emplace(concat(path(), "/", kSettingsFile), File::Mode::kCreateNew);
  lock_->try_lock();
  lock_->write(settings.serialize());
} catch (const FileError& error) {
  throw Error(error.what(), "Point TMPDIR at a writable folder on a local disk with free space.");
}

// The file goes before its lock does, or a collector would take us for killed.
SpoolFolder::~SpoolFolder() { remove_path(concat(path(), "/", kSettingsFile)); }

void SpoolFolder::drain(const std::function<void(const Chunk&)>& take) {
  for (const std::string& name : list_directory(path())) {
    if (name.ends_with(kChunksSuffix)) {
      any_process_came_ = true;
      if (!drain_one(name, take)) continue;
      // Earlier parts, which a failed write ended, go too.
      const std::string stem = name.substr(0, name.rfind('-') + 1);
      for (auto part = spools_.lower_bound(stem);
           part != spools_.end() && part->first.starts_with(stem);) {
        remove_path(concat(path(), "/", part->first));
        part = spools_.erase(part);
      }
    } else if (const std::size_t at = name.find(kErrorSuffix); at != std::string::npos) {
      const auto code = parse_number<int>(std::string_view(name).substr(at + kErrorSuffix.size()));
      write_failure_ = std::error_code(code.value_or(0), std::system_category());
    }
  }
}

bool SpoolFolder::was_removed() const { return !path_exists(concat(path(), "/", kSettingsFile)); }

bool SpoolFolder::drain_one(const std::string& name,
                            const std::function<void(const Chunk&)>& take) {
  Spool& spool = spools_[name];
  File file(concat(path(), "/", name), File::Mode::kUpdate);
  // Only what is there now: a busy process must not keep us from the others.
  const std::uint64_t size = file.size();
  if (size == spool.offset) return false;
  file.seek(spool.offset);
  bool ended = false;
  for (std::size_t count = 0; spool.offset < size && (count = file.read(buffer_)) > 0;) {
    spool.offset += count;
    spool.scanner.append({buffer_.data(), count});
    while (const std::optional<Chunk> chunk = spool.scanner.next()) {
      take(*chunk);
      ended = (chunk->header.flags & ChunkHeader::kLast) != 0;
    }
  }
  // In large steps, because the process waits for the file while a hole is made in it.
  constexpr std::uint64_t kStep = 256 << 10;
  if (spool.offset / kStep > spool.discarded / kStep) {
    spool.discarded = spool.offset / kStep * kStep;
    file.discard_before(spool.discarded);
  }
  return ended;
}

std::vector<std::uint32_t> SpoolFolder::live_processes() const {
  std::vector<std::uint32_t> pids;
  for (const auto& [name, spool] : spools_) {
    const auto pid = parse_number<std::uint32_t>(std::string_view(name).substr(0, name.find('-')));
    if (pid && (pids.empty() || pids.back() != *pid) && process_is_alive(*pid))
      pids.push_back(*pid);
  }
  return pids;
}

}  // namespace warptrace
