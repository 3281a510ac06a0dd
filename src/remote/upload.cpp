#include "remote/upload.h"

#include <zstd.h>

#include <algorithm>
#include <map>

#include "base/file_attributes.h"
#include "base/paths.h"
#include "base/system.h"
#include "base/terminal.h"
#include "base/text.h"
#include "base/units.h"
#include "base/whole_files.h"
#include "protocol/hashing.h"
#include "protocol/jobs.h"
#include "remote/job.h"

namespace warptrace {
namespace {

constexpr std::uint64_t kLargestSilentUpload = 16 << 20;

class Listing {
 public:
  std::vector<UploadEntry> entries;
  std::vector<std::string> sources;  // of each

  void add_named(const std::string& source, const std::string& place) {
    if (!is_directory(source) && !is_regular_file(source)) {
      throw Error(concat("cannot upload ", source, ": it is neither a file nor a folder"),
                  "Name one on this machine, or pipe the data to the program's stdin.");
    }
    std::vector<std::string> ancestors;
    add(source, place, ancestors);
  }

 private:
  // False if it is listed already, as it is when one upload lies within another.
  bool claim(const std::string& source, const std::string& place) {
    const auto [owner, is_new] = owners_.emplace(place, source);
    if (!is_new && real_path(owner->second) != real_path(source)) {
      throw Error(concat("both ", owner->second, " and ", source, " would be uploaded as ", place),
                  "Upload a folder that holds them.");
    }
    return is_new;
  }

  // Sockets, dangling links and links back to a folder above are left out.
  void add(const std::string& source, const std::string& place,
           std::vector<std::string>& ancestors) {
    if (is_regular_file(source) && claim(source, place)) {
      entries.push_back({place, content_hash(source), is_executable(source)});
      sources.push_back(source);
    }
    if (!is_directory(source) || std::ranges::count(ancestors, real_path(source)) > 0) return;
    if (!claim(source, place)) return;
    entries.push_back({place});
    sources.push_back(source);
    ancestors.push_back(real_path(source));
    for (const std::string& name : read_directory(source))
      add(concat(source, "/", name), place == "." ? name : concat(place, "/", name), ancestors);
    ancestors.pop_back();
  }

  std::map<std::string, std::string> owners_;  // the source of each place
};

// False if the job takes no more.
bool send_content(AgentJob& job, const std::string& source) {
  File file(source, File::Mode::kRead);
  std::string plain(kUploadPiece, '\0');
  while (const std::size_t count = file.read(plain)) {
    std::string packed(ZSTD_compressBound(count), '\0');
    const std::size_t size = ZSTD_compress(packed.data(), packed.size(), plain.data(), count, 1);
    if (ZSTD_isError(size) != 0) throw std::bad_alloc();
    packed.resize(size);
    if (!job.send({FrameKind::kContent, std::move(packed)})) return false;
  }
  return job.send({FrameKind::kContent});
}

// Returns the folder's whole path.
std::string deliver(Machine& target, const Listing& listing, const std::string& folder,
                    bool is_disposable) {
  AgentJob job(target, target.agent_command({"receive"}));
  job.send({FrameKind::kOffer, encode(UploadOffer{folder, listing.entries, is_disposable})});
  const auto wanted = decode<UploadRequest>(job.wait_for(FrameKind::kWanted));
  std::uint64_t bytes = 0;
  for (const std::uint32_t index : wanted.missing) {
    if (index >= listing.entries.size() || listing.entries[index].hash.empty())
      throw Error(concat("the agent on ", target.about().label, " wants what was not offered"));
    bytes += File(listing.sources[index], File::Mode::kRead).size();
  }
  if (bytes > kLargestSilentUpload) {
    tell_user(concat("uploading ", count_of(wanted.missing.size(), "file"), " (",
                     format_bytes(bytes), ") to ", target.about().label));
  }
  for (const std::uint32_t index : wanted.missing) {
    if (!send_content(job, listing.sources[index])) break;
  }
  job.wait_for(FrameKind::kStored);
  return wanted.folder;
}

// A link keeps its own name, since a library or a program may be looked for by it.
std::string last_part(std::string path) {
  while (path.size() > 1 && path.ends_with('/')) path.pop_back();
  const std::string name = file_name(path);
  return name.empty() || name == "." || name == ".." ? file_name(real_path(path)) : name;
}

}  // namespace

std::string upload_by_hash(Machine& target, const std::string& path) {
  Listing listing;
  listing.add_named(path, last_part(path));
  return concat(deliver(target, listing, hash_of(encode(listing.entries)), true), "/",
                last_part(path));
}

std::string place_in_workspace(const std::string& path) {
  const std::string plain = kWindows ? replace_all(path, "\\", "/") : path;
  if (plain.starts_with('/') || (kWindows && contains(plain, ":"))) return last_part(plain);
  std::vector<std::string> parts;
  for (const std::string_view part : split(plain, '/')) {
    if (part == "..") return last_part(plain);
    if (part != ".") parts.emplace_back(part);
  }
  return parts.empty() ? "." : join(parts, "/");
}

std::string upload_to_workspace(Machine& target, const std::vector<std::string>& paths) {
  Listing listing;
  for (const std::string& path : paths) listing.add_named(path, place_in_workspace(path));
  const std::string origin = hash_of(concat(host_name(), ":", real_path(".")));
  return deliver(target, listing, "work/" + origin.substr(0, 12), false);
}

}  // namespace warptrace
