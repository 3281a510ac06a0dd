#include "monitor/monitor_screen.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "base/unicode.h"
#include "base/units.h"
#include "report/page.h"
#include "report/wording.h"
#include "trace/metrics.h"

namespace warptrace {
namespace {

using History = MonitorScreen::History;

constexpr std::size_t kMaxPoints = 400;
constexpr Time kShortestStep = 500 * kMillisecond;
constexpr std::size_t kNarrowestPlot = 17;
constexpr std::size_t kTallestPlot = 8;
constexpr std::size_t kWidestHost = 16;

std::string right_aligned(const std::string& text, std::size_t width) {
  return std::string(width - std::min(width, display_width(text)), ' ') + text;
}

std::string reading(std::int32_t value, std::string_view unit) {
  const std::optional<double> known = from_thousandths(value);
  return known ? format_reading(unit == "MiB" ? *known : std::round(*known), unit) : "-";
}

std::string used_of(std::int32_t used, std::int32_t limit, double scale, std::string_view unit) {
  if (used < 0) return "-";
  const auto number = [scale](std::int32_t value) {
    const std::string text =
        format_reading(scale == 1 ? std::round(value / 1e3) : value / scale / 1e3, "%");
    return text.substr(0, text.size() - 1);
  };
  return concat(number(used), limit < 0 ? "" : "/" + number(limit), " ", unit);
}

// Its number, after its machine's name if there are several machines.
std::string id_of(const SampledGpu& gpu, const std::vector<History>& gpus) {
  const bool is_one_machine = gpus.front().latest.gpu.host == gpus.back().latest.gpu.host;
  return concat(is_one_machine ? "" : elide(printable(gpu.host), kWidestHost) + ":", gpu.index);
}

std::size_t id_width(const std::vector<History>& gpus, std::size_t least) {
  for (const History& gpu : gpus)
    least = std::max(least, display_width(id_of(gpu.latest.gpu, gpus)));
  return least;
}

void write_gpus(Page& page, const std::vector<History>& gpus, std::size_t most) {
  const std::size_t ids = id_width(gpus, 2);
  const std::size_t figures = 56 + ids;
  const std::size_t name_width =
      std::clamp<std::size_t>(page.width() - std::min(page.width(), figures), 6, 32);
  const auto write = [&](const std::string& index, const std::string& name,
                         const std::array<std::string, 5>& cells, Tone tone) {
    constexpr std::array<std::size_t, 5> kWidths = {5, 14, 11, 6, 10};
    page.put(right_aligned(index, ids) + " ", tone).cell(name, name_width - 1, tone);
    for (std::size_t at = 0; at < cells.size(); ++at)
      page.put(right_aligned(cells[at], kWidths[at]), tone);
  };
  write("", "GPU", {"util", "memory", "power", "temp", "clock"}, Tone::kFaint);
  page.end_line();
  for (std::size_t index = 0; index < std::min(most, gpus.size()); ++index) {
    const GpuReading& latest = gpus[index].latest;
    const Sample& now = latest.sample;
    write(id_of(latest.gpu, gpus),
          replace_all(replace_all(latest.gpu.name, "NVIDIA ", ""), "GeForce ", ""),
          {reading(now.utilization, "%"), used_of(now.memory_used, now.memory_total, 1024, "GiB"),
           used_of(now.power, now.power_limit, 1, "W"), reading(now.temperature, "C"),
           reading(now.sm_clock, "MHz")},
          Tone::kPlain);
    if (now.is_lost || is_throttled(now))
      page.put(" " + (now.is_lost ? "LOST" : throttle_words(now)), Tone::kWarning);
    page.end_line();
  }
}

struct Plot {
  const History* gpu;
  const Metric* metric;

  std::int32_t top() const {
    const Sample& now = gpu->latest.sample;
    std::int32_t top = metric->unit == "%" ? 100'000 : 1;
    if (metric->member == &Sample::memory_used) top = std::max(top, now.memory_total);
    if (metric->member == &Sample::power) top = std::max(top, now.power_limit);
    for (const Sample& point : gpu->points) top = std::max(top, point.*metric->member);
    return top;
  }

  // Row 0 is the lowest. The newest point is on the right.
  std::string row(std::size_t level, std::size_t width, std::size_t height, bool unicode) const {
    const auto scale = static_cast<float>(height) / static_cast<float>(top());
    const std::size_t count = std::min(width, gpu->points.size());
    std::vector<float> shares(width - count);
    for (std::size_t at = gpu->points.size() - count; at < gpu->points.size(); ++at) {
      const std::int32_t value = gpu->points[at].*metric->member;
      const float share =
          std::clamp(static_cast<float>(value) * scale - static_cast<float>(level), 0.0F, 1.0F);
      shares.push_back(level == 0 && value >= 0 ? std::max(share, 1e-6F)
                                                : share);  // 0 is not unknown
    }
    return draw_shares(shares, unicode);
  }
};

// Each takes a line for its title. The first metrics of all GPUs come before further ones of any.
void write_plots(Page& page, const std::vector<History>& gpus, std::size_t lines) {
  const std::size_t most_across = std::max<std::size_t>(page.width() / (kNarrowestPlot + 2), 1);
  std::vector<const Metric*> metrics;
  for (const auto member :
       {&Sample::utilization, &Sample::memory_used, &Sample::power, &Sample::sm_activity}) {
    const auto is_known = [member](const History& gpu) { return gpu.latest.sample.*member >= 0; };
    const std::size_t count = (metrics.size() + 1) * gpus.size();
    const bool has_room = metrics.empty() || (count + most_across - 1) / most_across * 4 <= lines;
    if (has_room && std::ranges::any_of(gpus, is_known))
      metrics.push_back(&kMetrics[index_of(member)]);
  }
  std::vector<Plot> plots;
  for (const History& gpu : gpus) {
    for (const Metric* metric : metrics) plots.push_back({&gpu, metric});
  }
  // As wide as they can be while each is at least 4 lines high.
  std::size_t across = 1;
  const auto rows = [&] { return (plots.size() + across - 1) / across; };
  while (across < std::min(most_across, plots.size()) &&
         (rows() * 5 > lines || plots.size() % across != 0))
    ++across;
  if (plots.empty() || lines / rows() < 2) return;
  const std::size_t height = std::min(lines / rows() - 1, kTallestPlot);
  const std::size_t width = page.width() / across - 2;
  page.end_line();
  for (std::size_t first = 0; first < plots.size(); first += across) {
    const std::size_t end = std::min(first + across, plots.size());
    for (std::size_t at = first; at < end; ++at) {
      const auto& [gpu, metric] = plots[at];
      page.put(" ").cell(
          concat(gpus.size() > 1 ? id_of(gpu->latest.gpu, gpus) + " " : "", metric->title, " ",
                 reading(gpu->latest.sample.*metric->member, metric->unit)),
          width + 1, Tone::kFaint);
    }
    page.end_line();
    for (std::size_t level = height; level-- > 0;) {
      for (std::size_t at = first; at < end; ++at)
        page.put(page.has_unicode() ? "│" : "|", Tone::kFaint)
            .put(plots[at].row(level, width, height, page.has_unicode()), Tone::kAccent)
            .put(" ");
      page.end_line();
    }
  }
}

void write_processes(Page& page, const std::vector<History>& gpus, std::size_t lines) {
  std::vector<std::pair<const SampledProcess*, std::string>> all;
  for (const History& gpu : gpus) {
    for (const SampledProcess& process : gpu.latest.processes)
      all.emplace_back(&process, id_of(gpu.latest.gpu, gpus));
  }
  if (all.empty() || lines < 2) return;
  std::ranges::stable_sort(all, std::greater{},
                           [](const auto& entry) { return entry.first->sample.memory_used; });
  const std::size_t shown = std::min(all.size(), lines - 1);
  const std::size_t ids = id_width(gpus, 3);
  page.put(concat(right_aligned("GPU", ids), "      pid  util     memory  process",
                  shown < all.size() ? concat(" (largest ", shown, " of ", all.size(), ")") : ""),
           Tone::kFaint)
      .end_line();
  for (std::size_t at = 0; at < shown; ++at) {
    const auto& [sample, name] = *all[at].first;
    page.put(concat(right_aligned(all[at].second, ids), right_aligned(concat(sample.pid), 9),
                    right_aligned(reading(sample.utilization, "%"), 6),
                    right_aligned(reading(sample.memory_used, "MiB"), 11), "  ", name))
        .end_line();
  }
}

}  // namespace

MonitorScreen::MonitorScreen(std::string heading, Time interval)
    : heading_(std::move(heading)), step_(std::max(interval, kShortestStep)) {}

void MonitorScreen::add(const SampleRound& round) {
  for (const GpuReading& reading : round) {
    const auto key_of = [](const History& known) { return known.latest.gpu.key(); };
    auto gpu = std::ranges::lower_bound(gpus_, reading.gpu.key(), {}, key_of);
    if (gpu == gpus_.end() || key_of(*gpu) != reading.gpu.key()) gpu = gpus_.emplace(gpu);
    gpu->latest = reading;
    if (gpu->points.empty() || reading.sample.time - gpu->points.back().time > step_ / 100 * 95)
      gpu->points.push_back(reading.sample);
    if (gpu->points.size() > kMaxPoints) gpu->points.pop_front();
  }
}

std::string MonitorScreen::draw(ScreenSize size, TerminalStyle style) const {
  constexpr std::size_t kMinColumns = 4;
  if (size.columns < kMinColumns || size.rows < 2) return "";
  // A terminal's last column would be erased with the rest of the line.
  Page page(style, std::min(size.columns - 1, kMaxPoints));
  page.put(heading_, Tone::kStrong)
      .put(concat("  ", format_duration(step_), " a column; q quits"), Tone::kFaint)
      .end_line();
  write_gpus(page, gpus_, size.rows - 2);

  std::size_t processes = 0;
  for (const History& gpu : gpus_) processes += gpu.latest.processes.size();
  const std::size_t room = size.rows - page.line_count();
  const std::size_t for_processes =
      processes == 0 ? 0 : std::min(processes + 2, std::max<std::size_t>(room / 3, 4));
  if (room > for_processes + 1) write_plots(page, gpus_, room - for_processes - 1);
  if (processes > 0 && page.line_count() + 3 <= size.rows) page.end_line();
  write_processes(page, gpus_, size.rows - page.line_count());
  return page.text();
}

}  // namespace warptrace
