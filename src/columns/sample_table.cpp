#include "columns/sample_table.h"

#include <string>

#include "base/calendar.h"
#include "trace/metrics.h"

namespace warptrace {
namespace {

std::string iso_time(const SampleRow& row) {
  switch (row.sample.clock) {
    case SampleClock::kTrace:
      return format_date_and_time(row.time) + "Z";
    case SampleClock::kLocal:
      return format_date_and_time(row.time);
    case SampleClock::kTimeOfDay:
      return format_time_of_day(row.time);
    default:
      return "";
  }
}

}  // namespace

Columns<SampleRow> sample_columns() {
  Columns<SampleRow> columns;
  columns.add("time", iso_time).add("gpu", [](const SampleRow& row) {
    return known(row.gpu, kUnknown);
  });
  for (const Metric& metric : kMetrics) {
    columns.add({metric.key}, [&metric](const SampleRow& row) {
      return from_thousandths(row.sample.*metric.member);
    });
  }
  return columns
      .add("energy_j", [](const SampleRow& row) { return from_thousandths(row.sample.energy); })
      .add("throttle", [](const SampleRow& row) { return throttle_words(row.sample); })
      .add("name", &SampleRow::name)
      .add("uuid", &SampleRow::uuid)
      .add("host", &SampleRow::host)
      .add("state", [](const SampleRow& row) { return row.sample.is_lost ? "lost" : "ok"; });
}

}  // namespace warptrace
