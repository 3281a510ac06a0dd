// Samples as rows of a table, for exports and for the monitor's CSV.
#pragma once

#include <cstdint>
#include <string_view>

#include "columns/column.h"
#include "trace/records.h"

namespace warptrace {

struct SampleRow {
  const Sample& sample;
  Time time = 0;  // what the sample's clock showed: since 1970, or since a midnight
  std::int32_t gpu = kUnknown;
  std::string_view name;
  std::string_view uuid;
  std::string_view host;
};

Columns<SampleRow> sample_columns();

}  // namespace warptrace
