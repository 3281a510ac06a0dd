// A Batch as the uncompressed content of a chunk: a run of tables, each a run of columns.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "trace/batch.h"
#include "trace/column_codec.h"

namespace warptrace {

constexpr std::size_t kMaxRowsPerTable = std::size_t{1} << 21;

// Kept from one batch to the next: freeing a large block interrupts every thread of the traced
// program to flush its address translations.
struct PayloadScratch {
  std::vector<std::uint64_t> values;
  Encoded column;
  Encoded table;
};

// Throws Error if a table has too many rows.
void encode_payload(const Batch& batch, Encoded& out, PayloadScratch& scratch);

// Fills the tables of an empty batch, and checks every index in them. Throws MalformedChunk.
void decode_payload(std::string_view bytes, Batch& batch, PayloadScratch& scratch);

}  // namespace warptrace
