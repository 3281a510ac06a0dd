#include "report/diff_report.h"

#include "base/json_writer.h"
#include "base/text.h"
#include "base/units.h"
#include "report/json_report.h"
#include "report/page.h"
#include "report/wording.h"

namespace warptrace {
namespace {

std::string signed_duration(Time time) { return (time > 0 ? "+" : "") + format_duration(time); }

std::string time_or_dash(std::optional<Time> time) { return time ? format_duration(*time) : "-"; }

// Only those that change by a hundredth of the whole, since samples are not more exact than that.
void write_line_changes(Page& page, const std::vector<LineChange>& changes, Time whole) {
  constexpr std::size_t kMaxRows = 6;
  std::vector<Page::Row> rows = {{"GPU and idle time by line", "before", "after", "change"}};
  for (const LineChange& change : changes) {
    if (rows.size() > kMaxRows || std::abs(change.delta()) < whole / 100) break;
    rows.push_back({change.label(), time_or_dash(change.before), time_or_dash(change.after),
                    signed_duration(change.delta())});
  }
  if (rows.size() == 1) return;
  page.gap();
  page.table(rows);
}

void write_changes(Page& page, const std::string& title, const std::vector<Change>& changes) {
  constexpr std::size_t kMaxRows = 15;
  std::vector<Page::Row> rows = {{title, "before", "after", "change", ""}};
  Time rest = 0;
  for (const Change& change : changes) {
    if (rows.size() > kMaxRows) {
      rest += change.delta();
      continue;
    }
    rows.push_back({label_of(change), time_or_dash(change.before), time_or_dash(change.after),
                    signed_duration(change.delta()), change.within_noise ? "noise" : ""});
  }
  if (changes.size() > kMaxRows)
    rows.push_back({concat(changes.size() - kMaxRows, " more"), "", "", signed_duration(rest)});
  page.gap();
  page.table(rows);
}

std::string describe_change(Time before, Time after) {
  std::string text = concat(format_duration(before), " -> ", format_duration(after));
  if (after == before) return text + ", unchanged";
  if (before == 0) return text;
  return concat(text, ", ", format_share(std::abs(after - before), before),
                after > before ? " longer" : " shorter");
}

Facts describe_steps(const StepDiff& steps) {
  const Time delta = steps.after.mean() - steps.before.mean();
  const bool is_noise = delta != 0 && std::abs(delta) <= steps.noise;
  Facts facts = {
      {"Step",
       describe_change(steps.before.mean(), steps.after.mean()) +
           (is_noise ? ", which is within the noise of " + format_duration(steps.noise) : "")},
      {"steps",
       concat(format_count(steps.before.count), " -> ", format_count(steps.after.count),
              "; median ", format_duration(steps.before.median), " -> ",
              format_duration(steps.after.median), "; p99 ", format_duration(steps.before.p99),
              " -> ", format_duration(steps.after.p99))}};
  const auto add_apart = [&](std::string_view label, Time before, Time after, Time least) {
    if (std::max(before, after) > least) facts.emplace_back(label, describe_change(before, after));
  };
  add_apart("start-up", steps.start_up_before, steps.start_up_after, 0);
  add_apart("the rest", steps.before.work_after, steps.after.work_after,
            steps.before.length() / 20);
  return facts;
}

Facts describe_span(const Diff& diff) {
  Facts facts = {{concat(diff.compares_work ? "GPU span" : "Time sampled",
                         diff.iterations ? " per iteration" : ""),
                  describe_change(diff.span_before, diff.span_after)}};
  if (diff.iterations) {
    facts.emplace_back(
        "", concat("'", diff.iterations->range, "' ran ", count_of(diff.iterations->before, "time"),
                   " before and ", count_of(diff.iterations->after, "time"), " after."));
  }
  return facts;
}

void write_change_list(JsonWriter& json, const std::vector<Change>& changes) {
  json.key("changes").objects(changes, [&](const Change& change) {
    json.field("kind", change.kind);
    json.field("name", change.name);
    json.field("delta_ns", change.delta());
    json.field("before_ns", change.before);
    json.field("after_ns", change.after);
    json.field("within_noise", change.within_noise);
  });
}

void write_line_list(JsonWriter& json, const std::vector<LineChange>& changes) {
  json.key("lines").objects(changes, [&](const LineChange& change) {
    write_source_line(json, change);
    json.field("delta_ns", change.delta());
    json.field("before_ns", change.before);
    json.field("after_ns", change.after);
    json.field("source", known(change.source));
  });
}

void write_step_diff(JsonWriter& json, const StepDiff& steps) {
  json.field("before_ns", steps.before.mean());
  json.field("after_ns", steps.after.mean());
  write_change_list(json, steps.changes);
  json.field("noise_ns", steps.noise);
  json.field("before_count", steps.before.count);
  json.field("after_count", steps.after.count);
  json.field("start_up_before_ns", steps.start_up_before);
  json.field("start_up_after_ns", steps.start_up_after);
  json.field("rest_before_ns", steps.before.work_after);
  json.field("rest_after_ns", steps.after.work_after);
  write_line_list(json, steps.lines);
}

}  // namespace

std::string label_of(const Change& change) {
  if (change.kind == "idle") return "idle: " + change.name;
  if (!change.before) return "new: " + change.name;
  return change.after ? change.name : "gone: " + change.name;
}

std::vector<Page::Row> describe_readings(const Diff& diff) {
  std::vector<Page::Row> rows = {{"Readings", "before", "after", "change"}};
  for (const auto& [key, title, unit, before, after] : diff.readings) {
    if (before == after && before == 0) continue;
    rows.push_back({title, format_reading(before, unit), format_reading(after, unit),
                    before == after ? ""
                                    : (after > before ? "+" : "-") +
                                          format_reading(std::abs(after - before), unit)});
  }
  return rows;
}

Facts describe_failures(const Diff& diff) {
  Facts facts;
  if (diff.failure_after) facts.emplace_back("The later run failed", diff.failure_after->message);
  if (diff.failure_before)
    facts.emplace_back("The earlier run failed", diff.failure_before->message);
  return facts;
}

Facts describe_diff(const Diff& diff) {
  Facts facts = diff.steps ? describe_steps(*diff.steps) : describe_span(diff);
  if (const auto [before, after] = diff.peak_memory.value_or(PeakMemory());
      std::max(before, after) - std::min(before, after) > before / 100)
    facts.emplace_back("memory",
                       concat("at most ", format_bytes(before), " -> ", format_bytes(after)));
  for (const SetupDifference& difference : diff.setup)
    facts.emplace_back(difference.what, concat(difference.before, " -> ", difference.after));
  if (!diff.findings_fixed.empty()) facts.emplace_back("fixed", join(diff.findings_fixed, ", "));
  if (!diff.findings_introduced.empty())
    facts.emplace_back("new", join(diff.findings_introduced, ", "));
  return facts;
}

std::string text_diff(const Diff& diff, TerminalStyle style) {
  Page page(style);
  for (const auto& [lead, message] : describe_failures(diff))
    page.put(lead + ": ", Tone::kWarning).wrap(message, 2);
  const Facts facts = describe_diff(diff);
  page.put(facts.front().first + "  ", Tone::kStrong).put(facts.front().second).end_line();
  for (const auto& [label, text] : std::span(facts).subspan(1)) {
    const std::size_t indent = label.empty() ? 0 : 10;
    page.cell(label, indent, Tone::kFaint).wrap(text, indent);
  }
  for (const Warning& warning : diff.warnings)
    page.put("warning: ", Tone::kWarning).wrap(warning.message, 9);
  write_line_changes(page, diff.steps ? diff.steps->lines : diff.lines,
                     diff.steps ? diff.steps->before.mean() : diff.span_before);
  const std::vector<Change>& changes = diff.steps ? diff.steps->changes : diff.changes;
  if (!changes.empty()) write_changes(page, diff.steps ? "Changes in a step" : "Changes", changes);
  if (!diff.compares_work) {
    page.gap();
    page.table(describe_readings(diff));
  }
  return page.text();
}

std::string json_diff(const Diff& diff, std::size_t top) {
  JsonWriter json;
  json.limit_rows(top);
  const auto write_pair = [&](const auto& before, const auto& after) {
    json.field("before", before);
    json.field("after", after);
  };
  const auto write_ids = [&](std::string_view key, const std::vector<std::string>& ids) {
    json.key(key).array([&] {
      for (const std::string& id : ids) json.value(id);
    });
  };
  json.object([&] {
    json.field("schema", 1);
    json.key("span_ns").object([&] { write_pair(diff.span_before, diff.span_after); });
    json.key("iterations");
    if (const std::optional<Iterations>& loop = diff.iterations) {
      json.object([&, counts = *loop] {
        json.field("range", counts.range);
        write_pair(counts.before, counts.after);
      });
    } else {
      json.value(std::nullopt);
    }
    write_change_list(json, diff.changes);
    json.key("readings").objects(diff.readings, [&](const ReadingChange& change) {
      json.field("name", change.key);
      write_pair(change.before, change.after);
    });
    write_ids("findings_fixed", diff.findings_fixed);
    write_ids("findings_introduced", diff.findings_introduced);
    json.key("setup").objects(diff.setup, [&](const SetupDifference& difference) {
      json.field("what", difference.what);
      write_pair(difference.before, difference.after);
    });
    write_warnings(json, diff.warnings);
    json.key("steps");
    diff.steps ? json.object([&] { write_step_diff(json, *diff.steps); })
               : json.value(std::nullopt);
    const auto id_of = [](const std::optional<RunFailure>& failure) {
      return failure ? std::optional(failure->id) : std::nullopt;
    };
    json.key("failure").object(
        [&] { write_pair(id_of(diff.failure_before), id_of(diff.failure_after)); });
    write_line_list(json, diff.lines);
    json.key("peak_memory_bytes");
    diff.peak_memory
        ? json.object([&, peak = *diff.peak_memory] { write_pair(peak.before, peak.after); })
        : json.value(std::nullopt);
    write_omitted(json);
  });
  return json.text();
}

}  // namespace warptrace
