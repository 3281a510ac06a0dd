#include "report/findings_text.h"

#include <algorithm>

#include "base/text.h"
#include "base/units.h"
#include "report/memory_text.h"
#include "report/place_text.h"
#include "report/wording.h"

namespace warptrace {
namespace {

void write_list(Page& page, const std::vector<Finding>& findings, std::size_t most, Time whole,
                Time step) {
  for (std::size_t index = 0; index < std::min(most, findings.size()); ++index) {
    const Finding& finding = findings[index];
    page.put(finding.id, Tone::kWarning)
        .put(": " + describe_saving(finding, whole, step), Tone::kStrong);
    page.put((finding.leaked_per_step > 0 ? "  from " : "  worst at ") +
                 format_duration(finding.evidence.worst.start),
             Tone::kFaint)
        .end_line();
    if (finding.has_ended_the_run) continue;
    page.put("  ").wrap(finding.full_message(), 2);
    write_places(page, finding.where);
    page.put("  fix: ", Tone::kAccent).wrap(finding.fix, 7);
  }
  if (findings.size() > most && most > 0) {
    page.put(concat("and ", count_of(findings.size() - most, "smaller finding")), Tone::kFaint)
        .end_line();
  }
}

void write_start_up_findings(Page& page, const StartUp& start_up, std::size_t most) {
  if (most == 0 || start_up.findings.empty()) return;
  page.gap();
  page.put("In start-up", Tone::kStrong).end_line();
  write_list(page, start_up.findings, most, start_up.length, 0);
}

}  // namespace

std::vector<FailurePlace> places_of_failure(const RunFailure& failure) {
  if (!failure.collective) return {{"", failure.where}};
  const HungCollective& hung = *failure.collective;
  constexpr std::size_t kMaxPlaces = 3;
  std::vector<std::pair<const LineShare*, std::vector<std::int32_t>>> places;
  for (const AbsentRank& absent : hung.absent) {
    if (absent.where.empty()) continue;
    const LineShare& own = absent.where.front();
    auto place = std::ranges::find_if(places, [&own](const auto& one) {
      return one.first->line == own.line && one.first->file == own.file;
    });
    if (place == places.end() && places.size() == kMaxPlaces) continue;
    if (place == places.end()) place = places.insert(place, {&own, {}});
    if (absent.rank) place->second.push_back(*absent.rank);
  }
  if (!hung.where.empty()) places.emplace_back(&hung.where.front(), hung.waiting_ranks);
  std::vector<FailurePlace> named;
  for (auto& [line, ranks] : places) {
    std::ranges::sort(ranks);
    named.push_back({ranks.empty() ? "" : describe_ranks(ranks), {*line}});
  }
  return named;
}

std::string describe_failure(const RunFailure& failure) {
  return failure.rank && !failure.collective ? concat("Rank ", *failure.rank, ": ", failure.message)
                                             : failure.message;
}

void write_failure(Page& page, const Report& report) {
  if (!report.failure) return;
  const RunFailure& failure = *report.failure;
  page.put(concat("Failed: ", failure.id, ". "), Tone::kWarning).wrap(describe_failure(failure), 2);
  for (const auto& [who, where] : places_of_failure(failure)) {
    if (!who.empty()) page.put(concat("  ", who, ":"), Tone::kFaint).end_line();
    write_places(page, where);
  }
  if (failure.memory) write_shortage(page, *failure.memory);
  page.put("  fix: ", Tone::kAccent).wrap(failure.fix, 7);
  if (report.run) page.gap();
}

void write_findings(Page& page, const Report& report, std::size_t most,
                    std::size_t most_of_start_up) {
  if (!report.has_causes && report.findings.empty()) return;
  const std::optional<LoopSummary>& loop = report.loop;
  const bool start_up_leads = loop && loop->start_up_leads();
  if (loop) {
    page.gap();
    for (const std::string& line : describe_loop(*loop)) page.wrap(line, 2);
    if (start_up_leads) write_start_up_findings(page, loop->start_up, most);
  }
  const std::vector<std::string> remarks = conclusions(report);
  if (!report.findings.empty() || !remarks.empty()) page.gap();
  if (start_up_leads) page.put("In the steps", Tone::kStrong).end_line();
  write_list(page, report.findings,
             start_up_leads ? std::max<std::size_t>(most_of_start_up, 1) : most,
             length_of_run(report), loop ? loop->steps.mean() : 0);
  for (const std::string& remark : remarks) page.wrap(remark, 2);
  if (loop && !start_up_leads) write_start_up_findings(page, loop->start_up, most_of_start_up);
}

}  // namespace warptrace
