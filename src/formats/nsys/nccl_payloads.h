#pragma once

#include <cstdint>
#include <map>
#include <string_view>
#include <utility>

#include "formats/sqlite/database.h"
#include "trace/nccl_ledger.h"

namespace warptrace {

// Reads NCCL's arguments from the column binaryData of NVTX_EVENTS, which an export has only if it
// was made with --include-blobs true.
class NcclPayloads {
 public:
  explicit NcclPayloads(SqliteReader& database);

  NcclArguments read(std::string_view blob) const;

 private:
  std::map<std::pair<std::uint64_t, std::uint64_t>, NcclLayout> layouts_;  // by domain and schema
};

}  // namespace warptrace
