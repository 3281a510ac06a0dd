#include "report/device_text.h"

#include <algorithm>

#include "base/text.h"
#include "base/units.h"
#include "report/memory_text.h"
#include "report/telemetry_text.h"
#include "report/wording.h"

namespace warptrace {
namespace {

constexpr std::size_t kLabelWidth = 11;

// Halves the resolution where the page is too narrow for it.
std::vector<float> fit(std::vector<float> shares, std::size_t room) {
  if (shares.size() <= room) return shares;
  for (std::size_t cell = 0; cell < shares.size() / 2; ++cell) {
    shares[cell] = (shares[2 * cell] + shares[2 * cell + 1]) / 2;
  }
  shares.resize(shares.size() / 2);
  return shares;
}

std::string describe_work(const DeviceSummary& device) {
  std::vector<std::string> parts = {count_of(device.kernels, "kernel")};
  if (device.whole_graphs > 0) {
    if (device.kernels == 0) parts.clear();
    parts.push_back(count_of(device.whole_graphs, "whole graph"));
  }
  if (device.copies > 0) parts.push_back(count_of(device.copies, "copy", "copies"));
  if (device.memsets > 0) parts.push_back(count_of(device.memsets, "memset"));
  return concat(join(parts, ", "), " on ", count_of(device.stream_count, "stream"));
}

std::string describe_concurrency(const DeviceSummary& device) {
  const std::size_t peak = device.time_at_concurrency.size();
  if (peak < 2)
    return "never ran concurrently: 1 at a time for " + format_duration(device.kernel_time);
  const Time together = device.concurrent_kernel_time();
  std::string text = concat("ran concurrently for ", format_duration(together), " (",
                            format_share(together, device.kernel_time), " of kernel time), ");
  return peak == 2 ? text + "2 at once"
                   : concat(text, "up to ", peak, " at once for ",
                            format_duration(device.time_at_concurrency.back()));
}

// The links only where they carry something.
std::string describe_counters(const CounterMeans& means) {
  constexpr double kLeastMegabytesPerSecond = 1000;
  constexpr std::array kAlwaysShown = {&CounterSample::sm_activity, &CounterSample::tensor,
                                       &CounterSample::dram};
  std::vector<std::string> parts;
  for (const Counter& counter : kCounters) {
    const std::optional<double> mean = means.of(counter.member);
    if (mean && (counter.is_share() ? std::ranges::count(kAlwaysShown, counter.member) > 0
                                    : *mean >= kLeastMegabytesPerSecond))
      parts.push_back(concat(counter.title, " ", format_reading(*mean, counter.unit)));
  }
  return join(parts, ", ");
}

std::string label_of(const StreamSummary& stream, bool several_processes) {
  const std::string owner = several_processes ? concat("pid ", stream.pid, " ") : "";
  if (stream.kind == StreamKind::kMigration) return owner + "migration";
  if (stream.kind == StreamKind::kLegacyDefault) return owner + "default stream";
  return concat(owner, "stream ", stream.id);
}

void write_timeline(Page& page, const DeviceSummary& device, Time origin,
                    std::size_t most_streams) {
  std::vector<const StreamSummary*> shown;
  for (const StreamSummary& stream : device.streams) shown.push_back(&stream);
  std::ranges::stable_sort(shown, std::greater{}, &StreamSummary::busy);
  shown.resize(std::min(shown.size(), most_streams));
  std::ranges::sort(shown);
  const bool several_processes = device.streams.front().pid != device.streams.back().pid;

  std::size_t label_width = kLabelWidth - 2;
  for (const StreamSummary* stream : shown) {
    label_width = std::max(label_width, label_of(*stream, several_processes).size() + 1);
  }
  const std::size_t room = page.width() - label_width - 12;
  std::size_t cells = 0;
  for (const StreamSummary* stream : shown) {
    const std::vector<float> shares = fit(stream->timeline, room);
    cells = shares.size();
    page.put("  ").cell(label_of(*stream, several_processes), label_width, Tone::kFaint);
    page.put("|", Tone::kFaint)
        .put(draw_shares(shares, page.has_unicode()), Tone::kAccent)
        .put("| ", Tone::kFaint);
    page.put(format_share(stream->busy, device.recorded_time())).end_line();
  }
  const std::size_t hidden = device.streams.size() - shown.size();
  const std::string length = "+" + format_duration(duration(device.span));
  page.put("  ").cell(hidden > 0 ? concat(hidden, " more") : "", label_width, Tone::kFaint);
  page.cell("at " + format_duration(device.span.start - origin), cells + 2 - length.size(),
            Tone::kFaint);
  page.put(length, Tone::kFaint).end_line();
}

}  // namespace

Facts describe_device(const Report& report, const DeviceSummary& device) {
  Facts facts;
  const Time span = device.recorded_time();
  facts.emplace_back("work", describe_work(device));
  const std::string busy =
      concat(format_duration(device.busy), " of ", format_duration(span), " (",
             format_share(device.busy, span), "), idle ", format_duration(span - device.busy));
  facts.emplace_back("busy", device.unrecorded == 0
                                 ? busy
                                 : concat(busy, "; another ", format_duration(device.unrecorded),
                                          " were not recorded"));
  if (report.has_causes && span - device.busy > span / 50)
    facts.emplace_back("idle", describe_shares(kIdleCauseNames, device.idle));
  if (device.kernels > 0) facts.emplace_back("kernels", describe_concurrency(device));
  if (device.copies > 0) {
    facts.emplace_back(
        "copies",
        format_duration(device.copy_time) +
            (device.copy_kernel_overlap == 0
                 ? ", never while a kernel ran"
                 : concat(", of which ", format_duration(device.copy_kernel_overlap), " (",
                          format_share(device.copy_kernel_overlap, device.copy_time),
                          ") while a kernel ran")));
  }
  if (device.communication > 0) {
    facts.emplace_back("NCCL",
                       concat(format_duration(device.communication), ", of which ",
                              format_duration(device.hidden_communication), " (",
                              format_share(device.hidden_communication, device.communication),
                              ") hidden behind other kernels"));
  }
  if (const GpuMemory* memory = report.memory.find(device.device, device.file))
    facts.emplace_back("memory", describe_memory(*memory));
  if (const std::string counters = describe_counters(device.counters); !counters.empty())
    facts.emplace_back("counters", counters + " (of the whole GPU)");
  for (const Telemetry& gpu : report.telemetry) {
    const std::string sensors = describe_briefly(gpu);
    if (gpu.device == device.sampled_device && gpu.file == device.file && !sensors.empty())
      facts.emplace_back("sensors", sensors);
  }
  return facts;
}

void write_device(Page& page, const Report& report, const DeviceSummary& device,
                  std::size_t most_streams) {
  page.put(title_of(report, device), Tone::kStrong).put("  " + device.name).end_line();
  for (const auto& [label, text] : describe_device(report, device))
    page.put("  ").cell(label, kLabelWidth - 2, Tone::kFaint).wrap(text, kLabelWidth);
  write_timeline(page, device, report.origin, most_streams);
}

void write_device_table(Page& page, const Report& report, std::size_t most_rows) {
  std::vector<Page::Row> rows = {
      {"GPUs", "kernels", "span", "busy", "at once", "concurrent", "copying", "beside kernels"}};
  // Where GPUs talk to each other, that matters more than copies, and there is no room for both.
  const bool communicates = std::ranges::any_of(
      report.devices, [](const DeviceSummary& device) { return device.communication > 0; });
  if (communicates) {
    rows.front().resize(rows.front().size() - 2);
    rows.front().insert(rows.front().end(), {"NCCL", "hidden"});
  }
  const std::vector<DeviceSummary>& devices = report.judged_work().devices;
  for (const DeviceSummary& device : devices) {
    if (rows.size() > most_rows) {
      rows.push_back({concat("and ", devices.size() - most_rows, " more")});
      break;
    }
    const Time moving = communicates ? device.communication : device.copy_time;
    const Time hidden = communicates ? device.hidden_communication : device.copy_kernel_overlap;
    rows.push_back({title_of(report, device), format_count(device.kernels),
                    format_duration(duration(device.span)),
                    format_share(device.busy, device.recorded_time()),
                    format_count(device.time_at_concurrency.size()),
                    format_share(device.concurrent_kernel_time(), device.kernel_time),
                    format_duration(moving), format_share(hidden, moving)});
  }
  page.table(rows);
}

std::optional<Facts::value_type> describe_slowest_rank(const Report& report) {
  if (!report.slowest_rank) return std::nullopt;
  const SlowestRank& slowest = *report.slowest_rank;
  Time waiting = 0;
  for (const RankSummary& rank : report.ranks) accumulate(waiting, rank.caused);
  const auto matched = std::ranges::find(report.ranks, slowest.rank, &RankSummary::rank);
  const bool is_matched = matched != report.ranks.end() && waiting > 0;
  const Time run = report.loop ? report.loop->steps.length() : length_of_run(report);
  if (is_matched ? !is_worth_reporting(waiting / std::ssize(report.ranks), run)
                 : slowest.own_time <= slowest.median_own_time)
    return std::nullopt;
  const std::string why = is_matched
                              ? concat(", which comes last to ", format_count(matched->came_last),
                                       " of ", count_of(matched->matched, "collective"),
                                       ". Of the ranks' waiting for each other, ",
                                       format_share(matched->caused, waiting), " is for it.")
                              : concat(", with ", format_duration(slowest.own_time),
                                       " of its own (its span less unhidden NCCL time), ",
                                       format_duration(slowest.own_time - slowest.median_own_time),
                                       " more than the median of the others.");
  return Facts::value_type(
      is_matched ? "Waited for most" : "Slowest",
      concat("rank ", slowest.rank, slowest.host.empty() ? "" : " on " + slowest.host, why));
}

}  // namespace warptrace
