#include "view/figures_json.h"

#include <numeric>
#include <queue>

#include "base/text.h"
#include "base/units.h"
#include "columns/memory_tables.h"
#include "report/device_text.h"
#include "trace/clock_alignment.h"
#include "view/gap_account.h"
#include "view/messages.h"
#include "view/page_table.h"
#include "view/terms.h"

namespace warptrace {
namespace {

constexpr std::size_t kBins = 32;
constexpr std::size_t kMaxCards = 64;
constexpr std::size_t kMaxGaps = 50;

using SpanByDevice = std::map<Index, Interval>;

struct ListedGap : GapAccount {
  Place place;
  Slice slice;
};

void write_histogram(JsonWriter& json, const std::vector<std::uint64_t>& counts) {
  const std::size_t joined = (counts.size() + kBins - 1) / kBins;
  json.array([&] {
    for (std::size_t first = 0; first < counts.size(); first += joined) {
      const auto part = std::span(counts).subspan(first, std::min(joined, counts.size() - first));
      json.value(std::reduce(part.begin(), part.end()));
    }
  });
}

std::optional<Index> device_of_summary(const Scene& scene, const DeviceSummary& gpu) {
  return device_in(scene, gpu.file, gpu.device, gpu.uuid, gpu.properties.ordinal, gpu.rank);
}

void write_card(JsonWriter& json, const Scene& scene, const Report& report,
                const DeviceSummary& device) {
  json.field("title", title_of(report, device));
  json.field("name", cut_name(device.name, kLongestLabel));
  json.field("device", device_of_summary(scene, device));
  json.field("recorded", device.recorded_time());
  json.field("busy", device.busy);
  json.key("idle").object([&] {
    for (std::size_t cause = 0; cause < kIdleCauseNames.size(); ++cause)
      json.field(kIdleCauseNames[cause], device.idle[cause]);
  });
  Facts facts = describe_device(report, device);
  std::erase_if(facts, [](const auto& fact) { return fact.first == "idle"; });
  write_facts(json, facts);
}

// The short term for each row, unless another row has it too.
template <class Row>
std::vector<std::string> distinct_terms(const std::vector<Row>& rows, const auto& short_term,
                                        const auto& long_term) {
  std::map<std::string, std::size_t> uses;
  for (const Row& row : rows) ++uses[short_term(row)];
  std::vector<std::string> terms;
  for (const Row& row : rows | std::views::take(kMaxPageRows))
    terms.push_back(uses[short_term(row)] == 1 ? short_term(row) : long_term(row));
  return terms;
}

std::vector<std::string> terms_of_table(std::string_view table, const WorkSummary& work) {
  const auto by_name = [](TermKind kind) {
    return [kind](const auto& row) { return term_for(kind, row.name); };
  };
  const auto of_each = [](const auto& rows, const auto& term_of) {
    std::vector<std::string> terms;
    std::ranges::transform(rows | std::views::take(kMaxPageRows), std::back_inserter(terms),
                           term_of);
    return terms;
  };
  if (table == "kernels") {
    return distinct_terms(work.kernels, by_name(TermKind::kKernel), [](const KernelTotal& row) {
      return term_for(TermKind::kKernel, row.full_name());
    });
  }
  if (table == "lines") {
    return distinct_terms(
        work.lines, [](const LineTotal& row) { return terms_for(row)[0]; },
        [](const LineTotal& row) { return terms_for(row)[1]; });
  }
  if (table == "copies") {
    return of_each(work.copies, [](const CopyTotal& row) {
      return term_for_copies(row.direction, row.host_memory);
    });
  }
  if (table == "calls") return of_each(work.calls, by_name(TermKind::kCall));
  if (table == "ranges") return of_each(work.ranges, by_name(TermKind::kRange));
  if (table == "operators") {
    return of_each(work.operators, [](const OperatorTotal& row) {
      return term_for(row.operations > 0 ? TermKind::kOperator : TermKind::kRange, row.name);
    });
  }
  return of_each(work.collectives, by_name(TermKind::kCollective));
}

// A line that mostly leaves the GPU idle leads to its longest gap. One that launched nothing is
// looked for among the samples.
void write_target(JsonWriter& json, const Scene& scene, const LineTotal& line,
                  const std::string& term, const std::vector<ListedGap>& gaps) {
  const CallSites& sites = scene.view.call_sites();
  const auto gap = std::ranges::find_if(gaps, [&](const ListedGap& own) {
    return sites.line_of(own.stack) != kNone &&
           sites.lines()[sites.line_of(own.stack)].is_same_line(line);
  });
  if (gap != gaps.end() && line.idle_time > line.gpu_time)
    json.key("slice").object([&] { write_slice(json, scene, gap->place); });
  json.field("search", line.operations > 0 ? term : concat('"', line.label(), '"'));
}

void write_total_table(JsonWriter& json, const Scene& scene, const ReportTable& table,
                       const WorkSummary& work, const std::vector<ListedGap>& gaps) {
  const std::vector<std::string> terms = terms_of_table(table.name, work);
  write_page_table(json, table, [&](std::size_t row) {
    table.name == "lines" ? write_target(json, scene, work.lines[row], terms.at(row), gaps)
                          : json.field("search", terms.at(row));
    if (table.name == "lines")
      json.field("fullName",
                 concat(cut_name(work.lines[row].file, kLongestName), ":", work.lines[row].line));
    if (table.name == "ranges" && work.ranges[row].name.size() > kLongestLabel)
      json.field("fullName", cut_name(work.ranges[row].name, kLongestName));
    if (table.name != "kernels") return;
    const KernelTotal& kernel = work.kernels[row];
    json.field("fullName", cut_name(kernel.full_name(), kLongestName));
    json.field("category",
               kernel.kind.its_class == KernelClass::kCommunication ? "communication" : "kernel");
    json.key("durations").object([&] {
      json.field("shortest", kernel.shortest);
      json.field("longest", kernel.longest);
      write_histogram(json.key("counts"), kernel.histogram);
    });
  });
}

void write_owner_table(JsonWriter& json, const Scene& scene, const Report& report,
                       const GpuMemory& gpu) {
  const auto summary = std::ranges::find_if(report.devices, [&](const DeviceSummary& device) {
    return device.device == gpu.device && device.file == gpu.file;
  });
  const std::optional<Index> device =
      device_in(scene, gpu.file, gpu.device, gpu.uuid, gpu.gpu, std::nullopt);
  if (report.memory.gpus.size() > 1 && summary != report.devices.end())
    json.field("remark", concat("That is ", title_of(report, *summary), ", the fullest."));
  write_page_table(json, owner_table(gpu, kMaxPageRows), [&](std::size_t row) {
    json.field("fullName",
               concat(cut_name(gpu.owners[row].file, kLongestName), ":", gpu.owners[row].line));
    json.field("peakOf", device);
  });
}

void write_gpu_table(JsonWriter& json, const Scene& scene, const Report& report,
                     const WorkSummary& work) {
  using Row = DeviceSummary;
  Columns<Row> columns;
  columns.add({"", "GPUs", Unit::kName}, [&](const Row& row) { return title_of(report, row); })
      .add({"", "kernels", Unit::kCount}, &Row::kernels)
      .add({"", "span", Unit::kNanoseconds}, [](const Row& row) { return duration(row.span); })
      .add({"", "busy"}, [](const Row& row) { return format_share(row.busy, row.recorded_time()); })
      .add({"", "copying", Unit::kNanoseconds}, &Row::copy_time)
      .add({"", "NCCL", Unit::kNanoseconds}, &Row::communication)
      .add({"", "NCCL hidden", Unit::kNanoseconds}, &Row::hidden_communication);
  write_page_table(json, first_rows(columns, "gpus", work.devices), [&](std::size_t row) {
    json.field("device", device_of_summary(scene, work.devices[row]));
  });
}

void write_rank_table(JsonWriter& json, const Scene& scene, const Report& report) {
  using Row = RankSummary;
  const bool has_slowest = describe_slowest_rank(report).has_value();
  const auto name = [](const Row& row) {
    return concat(row.rank ? concat("rank ", *row.rank) : concat("GPU ", row.gpu),
                  row.host.empty() ? "" : " on ", row.host);
  };
  const auto note = [&](const Row& row) {
    const std::optional<SlowestRank>& slowest = report.slowest_rank;
    return std::string(has_slowest && slowest && row.rank == slowest->rank ? "the slowest" : "");
  };
  Columns<Row> columns;
  columns.add({"", "Ranks", Unit::kName}, name)
      .add({"", "note", Unit::kNote}, note)
      .add({"", "collectives", Unit::kCount}, &Row::matched)
      .add({"", "came last", Unit::kCount}, &Row::came_last)
      .add({"", "waited", Unit::kNanoseconds}, &Row::waiting)
      .add({"", "was waited for", Unit::kNanoseconds}, &Row::caused)
      .add({"", "clock behind", Unit::kNanoseconds}, &Row::clock_correction);
  write_page_table(json, first_rows(columns, "ranks", report.ranks), [&](std::size_t row) {
    const RankSummary& rank = report.ranks[row];
    const auto gpu = std::ranges::find_if(report.rank_devices, [&](const DeviceSummary& device) {
      return device.rank == rank.rank && device.properties.ordinal == rank.gpu;
    });
    if (gpu != report.rank_devices.end()) json.field("device", device_of_summary(scene, *gpu));
  });
}

std::vector<ListedGap> longest_gaps(const Scene& scene, const SpanByDevice& spans) {
  using Candidate = std::tuple<Time, Index, Index>;  // its length, lane and index
  std::priority_queue<Candidate, std::vector<Candidate>, std::greater<>> longest;
  for (const auto& [device, span] : spans) {
    const Track* track = scene.find_track(TrackKind::kIdle, device);
    if (track == nullptr) continue;
    const Lane& lane = scene.lane(track->first_lane);
    for (Index index = lane.first_starting_from(span.start),
               end = lane.first_starting_from(span.end);
         index < end; ++index) {
      const Time length = duration(lane.at(index));
      if (longest.size() == kMaxGaps && length <= std::get<0>(longest.top())) continue;
      longest.emplace(length, track->first_lane, index);
      if (longest.size() > kMaxGaps) longest.pop();
    }
  }
  std::vector<ListedGap> gaps;
  for (; !longest.empty(); longest.pop()) {
    const auto [length, id, index] = longest.top();
    const Lane& lane = scene.lane(id);
    gaps.push_back({account_for_gap(scene, (*scene.track_of(id).derived)[lane.row_at(index)]),
                    {id, index},
                    lane.at(index)});
  }
  std::ranges::reverse(gaps);
  return gaps;
}

void write_gap_table(JsonWriter& json, const Scene& scene, const std::vector<ListedGap>& gaps) {
  using Row = ListedGap;
  const bool has_several_gpus =
      std::ranges::count(scene.tracks, TrackKind::kIdle, &Track::kind) > 1;
  const auto cause = [&](const Row& row) {
    return concat(scene.labels[static_cast<LabelId>(row.slice.tag)].text,
                  row.activity.empty() ? "" : ": ", row.activity);
  };
  Columns<Row> columns;
  const bool has_lines =
      std::ranges::any_of(gaps, [](const Row& row) { return !row.line.empty(); });
  const auto name = [&](const Row& row) {
    if (!has_lines) return cause(row);
    return row.line.empty() ? "no line is known" : row.line;
  };
  columns.add({"", "Idle gaps", Unit::kName}, name)
      .add({"", "length", Unit::kNanoseconds}, [](const Row& row) { return duration(row.slice); })
      .add({"", "at", Unit::kNanoseconds},
           [&](const Row& row) { return row.slice.start - scene.trace.origin; })
      .add({"", has_lines ? "cause" : ""}, cause)
      .add({"", "operator"}, [](const Row& row) { return known(row.operator_name); })
      .add({"", "thread"}, [](const Row& row) { return known(row.thread); })
      .add({"", has_several_gpus ? "GPU" : ""},
           [&](const Row& row) { return scene.distinct_title(scene.group_of(row.place.lane)); });
  write_page_table(json, first_rows(columns, "gaps", gaps), [&](std::size_t row) {
    json.key("slice").object([&] { write_slice(json, scene, gaps[row].place); });
  });
}

}  // namespace

std::optional<Index> device_in(const Scene& scene, const std::string& file, Index device,
                               std::string_view uuid, std::int32_t ordinal,
                               std::optional<std::int32_t> rank) {
  if (file.empty()) return known(device, kNone);
  for (const Group& group : scene.groups) {
    if (!group.is_gpu || group.file != file) continue;
    const DeviceProperties& gpu = scene.trace.devices[group.device].properties;
    const bool is_of_rank = group.rank == kUnknown || rank.value_or(group.rank) == group.rank;
    if (uuid.empty() ? gpu.ordinal == ordinal && is_of_rank : scene.trace.text(gpu.uuid) == uuid)
      return group.device;
  }
  return std::nullopt;
}

void write_figures(JsonWriter& json, const Scene& scene, const Report& report,
                   const WorkSummary& work) {
  // Each of several files has steps of its own.
  SpanByDevice spans;
  for (const DeviceSummary& gpu : work.devices) {
    if (const std::optional<Index> device = device_of_summary(scene, gpu))
      spans[*device] = shifted(gpu.span, scene.trace.origin - report.origin);
  }
  json.key("spans").objects(spans, [&](const auto& entry) {
    json.field("device", entry.first);
    write_span(json, entry.second, scene.trace.origin);
  });
  const std::vector<ListedGap> gaps = longest_gaps(scene, spans);
  json.field("gpuCount", work.devices.size());
  json.key("gpus").objects(work.devices | std::views::take(kMaxCards),
                           [&](const DeviceSummary& gpu) { write_card(json, scene, report, gpu); });
  json.key("tables").array([&] {
    for (const ReportTable& table : tables_for_screen(work, kMaxPageRows)) {
      if (table.total_rows > 0)
        json.object([&] { write_total_table(json, scene, table, work, gaps); });
    }
    if (!gaps.empty()) json.object([&] { write_gap_table(json, scene, gaps); });
    if (const GpuMemory* gpu = report.memory.fullest(); gpu != nullptr && !gpu->owners.empty())
      json.object([&] { write_owner_table(json, scene, report, *gpu); });
    if (work.devices.size() > 1) json.object([&] { write_gpu_table(json, scene, report, work); });
    if (!report.ranks.empty()) json.object([&] { write_rank_table(json, scene, report); });
  });
}

}  // namespace warptrace
