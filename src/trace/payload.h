// A Batch as the uncompressed content of a chunk: a run of tables, each a run of columns.
#pragma once

#include <cstddef>
#include <string_view>

#include "trace/batch.h"
#include "trace/column_codec.h"

namespace warptrace {

constexpr std::size_t kMostRowsPerTable = std::size_t{1} << 21;

// Throws Error if a table has too many rows.
void encode_payload(const Batch& batch, Encoded& out);

// Fills the tables of an empty batch, and checks every index in them. Throws MalformedChunk.
void decode_payload(std::string_view bytes, Batch& batch);

}  // namespace warptrace
