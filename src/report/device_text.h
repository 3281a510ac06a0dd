#pragma once

#include <cstddef>

#include "analysis/ranks.h"
#include "analysis/report.h"
#include "report/page.h"
#include "report/wording.h"

namespace warptrace {

Facts describe_device(const Report& report, const DeviceSummary& device);

// A paragraph on one GPU, with a timeline for each of its `most_streams` busiest streams.
void write_device(Page& page, const Report& report, const DeviceSummary& device,
                  std::size_t most_streams);

// A row for each of the first `most_rows` GPUs.
void write_device_table(Page& page, const Report& report, std::size_t most_rows);

// A lead and a sentence. Nothing unless a rank stands out.
std::optional<Facts::value_type> describe_slowest_rank(const Report& report);

}  // namespace warptrace
