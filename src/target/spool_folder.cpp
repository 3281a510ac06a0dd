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

SpoolFolder::Spool& SpoolFolder::spool_of(const std::string& file) {
  const std::size_t dash = file.find('-');
  const std::string stem = file.substr(0, file.find_first_of("-.", dash + 1));
  const auto [entry, is_new] = spools_.try_emplace(stem);
  if (is_new) {
    const std::string_view numbers = stem;
    entry->second.pid = parse_number<std::uint32_t>(numbers.substr(0, dash)).value_or(0);
    entry->second.source = parse_number<SourceId>(numbers.substr(dash + 1)).value_or(0);
  }
  // It is made before the first chunk, but may have been unfinished at the last look.
  if (!entry->second.ring)
    entry->second.ring = SpoolRing::open(concat(path(), "/", stem, kRingSuffix));
  any_process_came_ = true;
  return entry->second;
}

// The rings are read first, so whatever came before their chunks is in the files that are read
// next.
void SpoolFolder::drain(const Take& take) {
  read_rings();
  for (const std::string& name : list_directory(path())) {
    if (name.ends_with(kChunksSuffix)) {
      drain_part(name, take);
    } else if (const std::size_t at = name.find(kErrorSuffix); at != std::string::npos) {
      const auto code = parse_number<int>(std::string_view(name).substr(at + kErrorSuffix.size()));
      write_failure_ = std::error_code(code.value_or(0), std::system_category());
    }
  }
  for (auto& [stem, spool] : spools_) spool.pass_on_ring_before(spool.ring_read_up_to, take);
  remove_finished_spools();
}

void SpoolFolder::switch_tracing(bool on) const {
  const std::string sign = concat(path(), "/", kTracingFile);
  if (on) File(sign, File::Mode::kAppend).close();
  if (!on) remove_path(sign);
}

bool SpoolFolder::was_removed() const { return !path_exists(concat(path(), "/", kSettingsFile)); }

void SpoolFolder::read_rings() {
  for (const std::string& name : list_directory(path())) {
    if (name.ends_with(kRingSuffix)) spool_of(name);
  }
  for (auto& [stem, spool] : spools_) {
    if (!spool.ring) continue;
    if (const auto cause = spool.ring->cause_of_loss()) write_failure_ = cause;
    spool.read_ring();
    if (!spool.from_ring.empty())
      spool.ring_read_up_to = spool.from_ring.back().header.sequence + 1;
  }
}

// It only ever holds whole chunks.
void SpoolFolder::Spool::read_ring() {
  if (!ring) return;
  ChunkScanner scanner;
  scanner.append(ring->take());
  while (const std::optional<Chunk> chunk = scanner.next())
    from_ring.push_back({chunk->header, std::string(chunk->bytes)});
}

void SpoolFolder::Spool::pass_on_ring_before(std::uint32_t sequence, const Take& take) {
  for (; !from_ring.empty() && from_ring.front().header.sequence < sequence; from_ring.pop_front())
    pass_on({from_ring.front().header, from_ring.front().bytes}, take);
}

void SpoolFolder::Spool::pass_on(const Chunk& chunk, const Take& take) {
  take(chunk);
  next_sequence = chunk.header.sequence + 1;
  has_last_chunk = (chunk.header.flags & ChunkHeader::kLast) != 0;
}

void SpoolFolder::drain_part(const std::string& name, const Take& take) {
  Spool& spool = spool_of(name);
  Part& part = spool.parts[name];
  File file(concat(path(), "/", name), File::Mode::kUpdate);
  // Only what is there now: a busy process must not keep us from the others.
  const std::uint64_t size = file.size();
  if (size == part.offset) return;
  file.seek(part.offset);
  for (std::size_t count = 0; part.offset < size && (count = file.read(buffer_)) > 0;) {
    part.offset += count;
    part.scanner.append({buffer_.data(), count});
    while (const std::optional<Chunk> chunk = part.scanner.next()) {
      if (chunk->header.sequence > spool.next_sequence) {
        spool.read_ring();
        spool.pass_on_ring_before(chunk->header.sequence, take);
      }
      spool.pass_on(*chunk, take);
    }
  }
  // In large steps, because the process waits for the file while a hole is made in it.
  constexpr std::uint64_t kStep = 256 << 10;
  if (part.offset / kStep > part.discarded / kStep) {
    part.discarded = part.offset / kStep * kStep;
    file.discard_before(part.discarded);
  }
}

void SpoolFolder::remove_finished_spools() {
  std::erase_if(spools_, [this](const auto& entry) {
    const auto& [stem, spool] = entry;
    if (!spool.has_last_chunk) return false;
    for (const auto& [name, part] : spool.parts) remove_path(concat(path(), "/", name));
    remove_path(concat(path(), "/", stem, kRingSuffix));
    return true;
  });
}

std::vector<std::uint32_t> SpoolFolder::live_processes() const {
  std::vector<std::uint32_t> pids;
  for (const auto& [stem, spool] : spools_) {
    if ((pids.empty() || pids.back() != spool.pid) && !spool.is_dead && process_is_alive(spool.pid))
      pids.push_back(spool.pid);
  }
  return pids;
}

std::vector<SourceId> SpoolFolder::take_deaths() {
  std::vector<SourceId> dead;
  for (auto& [stem, spool] : spools_) {
    if (spool.is_dead || process_is_alive(spool.pid)) continue;
    spool.is_dead = true;
    dead.push_back(spool.source);
  }
  return dead;
}

}  // namespace warptrace
