#include "report/telemetry_text.h"

#include <algorithm>
#include <cmath>

#include "base/paths.h"
#include "base/text.h"
#include "base/units.h"
#include "report/wording.h"

namespace warptrace {
namespace {

constexpr std::size_t kSensorLabelWidth = 18;
constexpr std::size_t kMaxSensorParagraphs = 2;
constexpr std::size_t kMaxProcesses = 5;

std::string percent(double share) { return format_share(std::llround(share * 1e9), 1'000'000'000); }

std::string describe_throttling(const Telemetry& gpu, double share) {
  if (share == 0) return "never seen";
  std::vector<std::string> reasons;
  for (std::size_t reason = 0; reason < kThrottleReasons.size(); ++reason) {
    if (gpu.share_by_reason[reason] > 0)
      reasons.push_back(
          concat(kThrottleReasons[reason].key, " ", percent(gpu.share_by_reason[reason])));
  }
  const std::string time = gpu.covered
                               ? concat(format_duration(static_cast<Time>(
                                            share * 0.999999 * static_cast<double>(*gpu.covered))),
                                        ", ")
                               : "";
  return concat(time, percent(share), " of the time: ", join(reasons, ", "));
}

std::string describe_metric(const Telemetry& gpu, const Metric& metric, const Figures& figures) {
  const auto value = [&](double number) { return format_reading(number, metric.unit); };
  std::string text = figures.least == figures.peak
                         ? value(figures.peak)
                         : concat("mean ", value(figures.mean), ", ", value(figures.least), " to ",
                                  value(figures.peak));
  for (const auto& [member, limit] : {std::pair(&Sample::memory_used, &Sample::memory_total),
                                      {&Sample::power, &Sample::power_limit}}) {
    if (const std::optional<Figures>& own = gpu.of(limit); metric.member == member && own)
      text += concat(" of ", value(own->peak));
  }
  if (metric.member == &Sample::utilization && gpu.idle_share)
    text += concat("; idle ", percent(*gpu.idle_share), " of the time");
  return text;
}

void write_paragraph(Page& page, const std::string& title, const Telemetry& gpu) {
  page.gap();
  page.put(title, Tone::kStrong).put(gpu.name.empty() ? "" : "  " + gpu.name).end_line();
  for (const auto& [label, text] : describe_telemetry(gpu))
    page.put("  ").cell(label, kSensorLabelWidth - 2, Tone::kFaint).wrap(text, kSensorLabelWidth);
  if (!gpu.timeline.empty() && gpu.samples > 1) {
    page.put("  ").cell("utilisation", kSensorLabelWidth - 3, Tone::kFaint).put("|", Tone::kFaint);
    page.put(draw_shares(gpu.timeline, page.has_unicode()), Tone::kAccent)
        .put("|", Tone::kFaint)
        .end_line();
  }
}

void write_table(Page& page, const std::vector<Telemetry>& gpus) {
  std::vector<Page::Row> rows = {{"GPUs", "samples", "mean util", "idle", "peak memory",
                                  "mean power", "energy", "hottest", "throttled"}};
  for (const Telemetry& gpu : gpus) {
    const auto figure = [&](std::int32_t Sample::* member, double Figures::* which) {
      const std::optional<Figures>& own = gpu.of(member);
      return own ? format_reading((*own).*which, kMetrics[index_of(member)].unit) : "-";
    };
    rows.push_back({title_of(gpu, gpus) + (gpu.lost_samples > 0 ? " (lost)" : ""),
                    format_count(gpu.samples), figure(&Sample::utilization, &Figures::mean),
                    gpu.idle_share ? percent(*gpu.idle_share) : "-",
                    figure(&Sample::memory_used, &Figures::peak),
                    figure(&Sample::power, &Figures::mean),
                    gpu.joules ? format_reading(*gpu.joules, "J") : "-",
                    figure(&Sample::temperature, &Figures::peak),
                    gpu.throttled_share ? percent(*gpu.throttled_share) : "-"});
  }
  page.gap();
  page.table(rows);
}

}  // namespace

std::string title_of(const Telemetry& gpu, const std::vector<Telemetry>& all) {
  const bool names_host =
      gpu.file.empty() && !gpu.host.empty() && all.front().host != all.back().host;
  return concat("GPU ", gpu.gpu, names_host ? " on " + gpu.host : "",
                gpu.file.empty() ? "" : concat(" of ", file_name(gpu.file)));
}

Facts describe_telemetry(const Telemetry& gpu) {
  Facts facts;
  const auto fact = [&](std::string_view label, std::string text) {
    facts.emplace_back(label, std::move(text));
  };
  fact("samples",
       concat(format_count(gpu.samples), gpu.covered && gpu.period
                                             ? concat(" over ", format_duration(*gpu.covered),
                                                      ", every ", format_duration(*gpu.period))
                                             : ""));
  if (gpu.lost_samples > 0) fact("lost", concat("in ", count_of(gpu.lost_samples, "sample")));
  for (std::size_t index = 0; index < kMetrics.size(); ++index) {
    if (const std::optional<Figures>& figures = gpu.metrics[index];
        figures && !kMetrics[index].is_limit)
      fact(kMetrics[index].title, describe_metric(gpu, kMetrics[index], *figures));
  }
  if (gpu.joules) {
    fact("energy",
         concat(format_reading(*gpu.joules, "J"),
                gpu.energy_is_counted ? ", by the GPU's counter" : ", from the power readings"));
  }
  if (gpu.throttled_share) fact("throttled", describe_throttling(gpu, *gpu.throttled_share));
  for (std::size_t index = 0; index < std::min(gpu.processes.size(), kMaxProcesses); ++index) {
    const ProcessTelemetry& process = gpu.processes[index];
    fact(concat("pid ", process.pid),
         concat(
             process.name.empty() ? "?" : process.name,
             process.peak_memory ? ", at most " + format_reading(*process.peak_memory, "MiB") : "",
             process.mean_utilization
                 ? ", utilisation " + format_reading(*process.mean_utilization, "%")
                 : ""));
  }
  return facts;
}

void write_telemetry(Page& page, const std::vector<Telemetry>& gpus) {
  if (gpus.size() > kMaxSensorParagraphs) {
    write_table(page, gpus);
  } else {
    for (const Telemetry& gpu : gpus) write_paragraph(page, title_of(gpu, gpus), gpu);
  }
  const auto any = [&](const auto& holds) { return std::ranges::any_of(gpus, holds); };
  std::vector<std::string> notes;
  if (any([](const Telemetry& gpu) { return gpu.idle_share.has_value(); })) {
    notes.emplace_back(
        "Utilisation is the share of time in which any kernel ran, however small, so 100% need not "
        "be a full GPU. The driver renews it every 1/6 to 1 s.");
  }
  if (any([](const Telemetry& gpu) { return gpu.joules.has_value(); })) {
    notes.emplace_back(
        "Power is renewed about every 100 ms, on most newer GPUs as a mean over 1 s, so the energy "
        "of a run of seconds is rough.");
  }
  if (notes.empty()) return;
  page.gap();
  page.wrap(join(notes, " "), 0);
}

std::string describe_briefly(const Telemetry& gpu) {
  std::vector<std::string> parts;
  if (const auto& power = gpu.of(&Sample::power))
    parts.push_back("up to " + format_reading(power->peak, "W"));
  if (const auto& heat = gpu.of(&Sample::temperature))
    parts.push_back(format_reading(heat->peak, "C"));
  if (gpu.throttled_share.value_or(0) > 0)
    parts.push_back("throttled " + describe_throttling(gpu, gpu.throttled_share.value_or(0)));
  if (gpu.lost_samples > 0) parts.emplace_back("the GPU was lost");
  return join(parts, ", ");
}

}  // namespace warptrace
