#include "formats/nsys/nccl_payloads.h"

#include <cstring>
#include <set>
#include <tuple>

namespace warptrace {
namespace {

// Each payload of a blob follows one of these.
struct BlobHeader {
  std::uint64_t domain = 0;
  std::uint64_t schema = 0;
  std::uint64_t size = 0;
  std::uint64_t next = 0;
};

}  // namespace

// Each process repeats the schemas. NCCL gives the offset of every entry but the first.
NcclPayloads::NcclPayloads(SqliteReader& database) {
  constexpr std::uint64_t kMaxEntries = 16;
  std::set<std::tuple<std::uint64_t, std::uint64_t, std::uint64_t>> seen;
  database.scan("NVTX_PAYLOAD_SCHEMA_ENTRIES", {}, [&](const SqliteRow& row) {
    const std::pair key(row.u64("domainId"), row.u64("schemaId"));
    const std::uint64_t place = row.u64("idx");
    if (place < kMaxEntries && (place == 0 || row.has("offset")) &&
        seen.emplace(key.first, key.second, place).second)
      layouts_[key].add_entry(row.bytes("name"), row.u64("offset"));
  });
}

NcclArguments NcclPayloads::read(std::string_view blob) const {
  NcclArguments arguments;
  BlobHeader header;
  if (blob.size() < sizeof header) return arguments;
  std::memcpy(&header, blob.data(), sizeof header);
  const auto layout = layouts_.find({header.domain, header.schema});
  if (layout != layouts_.end())
    layout->second.read(blob.substr(sizeof header, header.size), arguments);
  return arguments;
}

}  // namespace warptrace
