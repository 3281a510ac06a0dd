#include "formats/sample_rows.h"

#include "base/calendar.h"
#include "base/text.h"
#include "trace/metrics.h"

namespace warptrace {
namespace {

std::string iso_time(SampleClock clock, Time time) {
  switch (clock) {
    case SampleClock::kTrace:
      return format_date_and_time(time) + "Z";
    case SampleClock::kLocal:
      return format_date_and_time(time);
    case SampleClock::kTimeOfDay:
      return format_time_of_day(time);
    default:
      return "";
  }
}

}  // namespace

std::string_view sample_columns() {
  static const std::string kColumns = [] {
    std::string columns = "$time gpu";
    for (const Metric& metric : kMetrics) columns += concat(" ~", metric.key);
    return columns + " ~energy_j $throttle $name $uuid $host $state";
  }();
  return kColumns;
}

void write_sample_row(const Sample& sample, Time time, const SampleOwner& owner,
                      const TakeRow& take) {
  const auto text = [](std::string_view value) { return value.empty() ? Cell() : value; };
  const auto real = [](std::int64_t thousandths) {
    const std::optional<double> value = from_thousandths(thousandths);
    return value ? Cell(*value) : Cell();
  };
  const std::string moment = iso_time(sample.clock, time);
  const std::string throttle = throttle_words(sample);
  std::vector<Cell> cells = {text(moment),
                             owner.gpu == kUnknown ? Cell() : std::int64_t{owner.gpu}};
  for (const Metric& metric : kMetrics) cells.push_back(real(sample.*metric.member));
  cells.insert(cells.end(),
               {real(sample.energy), text(throttle), text(owner.name), text(owner.uuid),
                text(owner.host), text(sample.is_lost ? "lost" : "ok")});
  take(cells);
}

}  // namespace warptrace
