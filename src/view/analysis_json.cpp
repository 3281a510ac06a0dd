#include "view/analysis_json.h"

#include "base/text.h"
#include "base/units.h"
#include "report/device_text.h"
#include "report/findings_text.h"
#include "report/memory_text.h"
#include "report/place_text.h"
#include "report/snapshot_text.h"
#include "report/telemetry_text.h"
#include "report/text_report.h"
#include "view/figures_json.h"
#include "view/messages.h"
#include "view/page_table.h"
#include "view/terms.h"

namespace warptrace {
namespace {

void write_place_lines(JsonWriter& json, const std::vector<PlaceLine>& lines) {
  json.key("places").objects(lines, [&](const PlaceLine& said) {
    json.field("lead", said.lead);
    json.field("place", cut_name(said.place, kLongestLabel));
    json.field("file", cut_name(said.line.file, kLongestName));
    json.field("source", said.is_in_package ? "" : cut_name(said.line.source, kLongestLabel));
  });
}

// "GPU 1, process 4711", as far as there is more than one.
std::string describe_subject(const Scene& scene, const Report& report, const Evidence& evidence,
                             std::optional<Index> device) {
  std::vector<std::string> parts;
  const auto group = std::ranges::find(scene.groups, device.value_or(kNone), &Group::device);
  if (device && group != scene.groups.end() && report.devices.size() > 1)
    parts.push_back(scene.distinct_title(*group));
  if (evidence.rank && (parts.empty() || group->rank == kUnknown) && report.processes.size() > 1)
    parts.push_back(concat("rank ", *evidence.rank));
  if (evidence.pid != 0 && report.processes.size() > 1)
    parts.push_back(concat("process ", evidence.pid));
  return join(parts, ", ");
}

void write_finding_cards(JsonWriter& json, const Scene& scene, const Report& report,
                         const std::vector<Finding>& findings, Time whole, Time step) {
  json.objects(findings, [&](const Finding& finding) {
    const Evidence& evidence = finding.evidence;
    const std::optional<Index> device = device_in(scene, evidence.file, evidence.device,
                                                  evidence.gpu_uuid, evidence.gpu, evidence.rank);
    json.field("id", finding.id);
    json.field("saving", describe_saving(finding, whole, step));
    json.field("message", finding.has_ended_the_run ? "" : finding.full_message());
    json.field("fix", finding.has_ended_the_run ? "" : finding.fix);
    write_place_lines(json, finding.has_ended_the_run ? std::vector<PlaceLine>()
                                                      : describe_places(finding.where));
    json.field("subject", describe_subject(scene, report, evidence, device));
    json.field("device", device);
    write_span(json, evidence.worst, 0);
  });
}

void write_failure_card(JsonWriter& json, const RunFailure& failure) {
  json.field("id", failure.id);
  json.field("message", describe_failure(failure));
  json.field("fix", failure.fix);
  std::vector<PlaceLine> lines;
  for (const auto& [who, where] : places_of_failure(failure)) {
    for (PlaceLine& line : describe_places(where)) {
      if (!who.empty()) line.lead = concat(who, ": ", line.lead);
      lines.push_back(std::move(line));
    }
  }
  if (failure.memory) {
    for (const LineShare& owner : main_owners(*failure.memory))
      lines.push_back({format_bytes(owner.bytes()) + " held by", owner.with_function(), owner});
  }
  write_place_lines(json, lines);
  json.key("span");
  failure.span ? json.object([&, span = *failure.span] { write_span(json, span, 0); })
               : json.value(std::nullopt);
  json.field("file", failure.file);
  json.field("memory", failure.memory ? describe_shares(*failure.memory) : "");
}

void write_step_times(JsonWriter& json, const LoopSummary& loop) {
  const auto write_step = [&json](const TimedStep& step) {
    json.field("number", step.number);
    write_span(json, step, 0);
  };
  json.field("count", loop.steps.count);
  json.field("median", loop.steps.median);
  json.field("stride", loop.times.stride());
  json.field("file", loop.steps.file);
  json.key("kept").objects(loop.times.kept(), write_step);
  const std::optional<TimedStep> typical = loop.typical_step();
  json.key("typical");
  typical ? json.object([&, step = *typical] { write_step(step); }) : json.value(std::nullopt);
}

void write_owner_bands(JsonWriter& json, const Scene& scene) {
  for (const Track& track : scene.tracks) {
    if (track.kind != TrackKind::kMemory) continue;
    json.key(concat(track.first_lane)).array([&] {
      for (const Index line : scene.owner_lines(track.owner))
        json.value(cut_name(scene.view.call_sites().lines()[line].label(), kLongestLabel));
    });
  }
}

std::string snapshot_text(const Report& report) {
  constexpr std::size_t kMaxThreads = 16;
  Page page({}, 400);
  if (report.snapshot) write_snapshot(page, *report.snapshot, kMaxThreads);
  return page.text();
}

}  // namespace

std::string analysis_json(const Scene& scene, const Report& report) {
  const std::optional<LoopSummary>& loop = report.loop;
  return json_line([&](JsonWriter& json) {
    json.field("command", report.run ? report.run->command : "");
    write_texts(json, "recording", describe_recording(report));
    json.field("selection", describe_selection(report.selection));
    json.key("warnings").objects(report.warnings, [&](const Warning& warning) {
      json.field("id", warning.id);
      json.field("message", warning.message);
    });
    json.key("verdict").object([&] {
      json.field("id", report.verdict.id);
      json.field("message", report.verdict.message);
    });
    json.key("failure");
    report.failure ? json.object([&] { write_failure_card(json, *report.failure); })
                   : json.value(std::nullopt);
    json.field("snapshot", snapshot_text(report));
    write_texts(json, "headlines", loop ? describe_loop(*loop) : std::vector<std::string>());
    std::vector<std::string> remarks = conclusions(report);
    std::erase(remarks, report.verdict.message);
    write_texts(json, "conclusions", remarks);
    const auto slowest = describe_slowest_rank(report);
    json.field("slowestRank", slowest ? concat(slowest->first, ": ", slowest->second) : "");

    write_finding_cards(json.key("findings"), scene, report, report.findings, length_of_run(report),
                        loop ? loop->steps.mean() : 0);
    write_finding_cards(json.key("startUpFindings"), scene, report,
                        loop ? loop->start_up.findings : std::vector<Finding>(),
                        loop ? loop->start_up.length : 0, 0);
    json.field("startUpLeads", loop && loop->start_up_leads());
    json.key("steps");
    loop ? json.object([&] { write_step_times(json, *loop); }) : json.value(std::nullopt);

    json.key("whole").object([&] { write_figures(json, scene, report, report); });
    json.key("inSteps");
    report.in_steps ? json.object([&] { write_figures(json, scene, report, *report.in_steps); })
                    : json.value(std::nullopt);
    json.key("readings").objects(report.telemetry, [&](const Telemetry& gpu) {
      json.field("title", title_of(gpu, report.telemetry));
      json.field("name", cut_name(gpu.name, kLongestLabel));
      write_facts(json, describe_telemetry(gpu));
    });
    json.key("ownerBands").object([&] { write_owner_bands(json, scene); });
    json.field("text", page_text(report));
  });
}

std::string page_text(const Report& report) {
  constexpr std::size_t kRows = 10;
  return text_report(report, {.width = 110}, kRows);
}

}  // namespace warptrace
