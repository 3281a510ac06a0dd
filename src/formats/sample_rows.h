// Samples as rows of a table, for exports and for the monitor's CSV.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "formats/flat_tables.h"

namespace warptrace {

struct SampleOwner {
  std::int32_t gpu = kUnknown;
  std::string_view name;
  std::string_view uuid;
  std::string_view host;
};

// As FlatTable::columns.
std::string_view sample_columns();

// `time` is what the sample's clock showed: since 1970, or since a midnight.
void write_sample_row(const Sample& sample, Time time, const SampleOwner& owner,
                      const TakeRow& take);

}  // namespace warptrace
