#include "report/diff_report.h"

#include "base/json_writer.h"
#include "base/text.h"
#include "base/units.h"
#include "report/page.h"
#include "report/wording.h"

namespace warptrace {
namespace {

std::string signed_duration(Time time) { return (time > 0 ? "+" : "") + format_duration(time); }

std::string label_of(const Change& change) {
  if (change.kind == "idle") return "idle: " + change.name;
  if (!change.before) return "new: " + change.name;
  return change.after ? change.name : "gone: " + change.name;
}

void write_changes(Page& page, const Diff& diff) {
  constexpr std::size_t kMaxRows = 15;
  const auto cell = [](std::optional<Time> time) { return time ? format_duration(*time) : "-"; };
  std::vector<Page::Row> rows = {{"Changes", "before", "after", "change", ""}};
  Time rest = 0;
  for (const Change& change : diff.changes) {
    if (rows.size() > kMaxRows) {
      rest += change.delta();
      continue;
    }
    rows.push_back({label_of(change), cell(change.before), cell(change.after),
                    signed_duration(change.delta()), change.within_noise ? "noise" : ""});
  }
  if (diff.changes.size() > kMaxRows)
    rows.push_back(
        {concat(diff.changes.size() - kMaxRows, " more"), "", "", signed_duration(rest)});
  page.gap();
  page.table(rows);
}

void write_readings(Page& page, const Diff& diff) {
  std::vector<Page::Row> rows = {{"Readings", "before", "after", "change"}};
  for (const auto& [key, title, unit, before, after] : diff.readings) {
    if (before == after && before == 0) continue;
    rows.push_back({title, format_reading(before, unit), format_reading(after, unit),
                    before == after ? ""
                                    : (after > before ? "+" : "-") +
                                          format_reading(std::abs(after - before), unit)});
  }
  page.gap();
  page.table(rows);
}

}  // namespace

std::string text_diff(const Diff& diff, TerminalStyle style) {
  Page page(style);
  const Time delta = diff.span_after - diff.span_before;
  page.put(diff.compares_work ? "GPU span" : "Time sampled", Tone::kStrong);
  page.put(diff.iterations ? " per iteration  " : "  ", Tone::kStrong);
  page.put(concat(format_duration(diff.span_before), " -> ", format_duration(diff.span_after)));
  page.put(delta == 0 ? ", unchanged"
                      : concat(", ", format_share(std::abs(delta), diff.span_before),
                               delta > 0 ? " longer" : " shorter"))
      .end_line();
  if (diff.iterations) {
    page.wrap(
        concat("'", diff.iterations->range, "' ran ", count_of(diff.iterations->before, "time"),
               " before and ", count_of(diff.iterations->after, "time"), " after."),
        0);
  }
  for (const SetupDifference& difference : diff.setup) {
    page.cell(difference.what, 10, Tone::kFaint)
        .wrap(concat(difference.before, " -> ", difference.after), 10);
  }
  if (!diff.findings_fixed.empty())
    page.cell("fixed", 10, Tone::kFaint).wrap(join(diff.findings_fixed, ", "), 10);
  if (!diff.findings_introduced.empty())
    page.cell("new", 10, Tone::kFaint).wrap(join(diff.findings_introduced, ", "), 10);
  for (const Warning& warning : diff.warnings)
    page.put("warning: ", Tone::kWarning).wrap(warning.message, 9);
  if (!diff.changes.empty()) write_changes(page, diff);
  if (!diff.compares_work) write_readings(page, diff);
  return page.text();
}

std::string json_diff(const Diff& diff) {
  JsonWriter json;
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
    json.key("changes").objects(diff.changes, [&](const Change& change) {
      json.field("kind", change.kind);
      json.field("name", change.name);
      json.field("delta_ns", change.delta());
      json.field("before_ns", change.before);
      json.field("after_ns", change.after);
      json.field("within_noise", change.within_noise);
    });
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
    json.key("warnings").objects(diff.warnings, [&](const Warning& warning) {
      json.field("id", warning.id);
      json.field("message", warning.message);
    });
  });
  return json.text();
}

}  // namespace warptrace
