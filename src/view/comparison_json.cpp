#include "view/comparison_json.h"

#include "base/text.h"
#include "report/diff_report.h"
#include "view/messages.h"
#include "view/page_table.h"
#include "view/terms.h"

namespace warptrace {
namespace {

template <class Row>
void add_times(Columns<Row>& columns) {
  columns.add({"", "before", Unit::kNanoseconds}, &Row::before)
      .add({"", "after", Unit::kNanoseconds}, &Row::after)
      .add({"", "change", Unit::kNanoseconds}, &Row::delta);
}

void write_change_table(JsonWriter& json, const char* heading, const std::vector<Change>& changes) {
  Columns<Change> columns;
  columns.add({"", heading, Unit::kName}, [](const Change& row) { return label_of(row); })
      .add({"", "note", Unit::kNote},
           [](const Change& row) { return std::string(row.within_noise ? "noise" : ""); });
  add_times(columns);
  write_page_table(json, first_rows(columns, "changes", changes), [&](std::size_t row) {
    const Change& change = changes[row];
    if (change.kind == "kernel") json.field("search", term_for(TermKind::kKernel, change.name));
    if (change.kind == "idle") json.field("search", concat('"', change.name, '"'));
    if (change.kind == "copies") json.field("search", "copy ");
  });
}

void write_line_table(JsonWriter& json, const std::vector<LineChange>& lines) {
  Columns<LineChange> columns;
  columns.add({"", "GPU and idle time by line", Unit::kName}, &LineChange::label);
  add_times(columns);
  write_page_table(json, first_rows(columns, "line-changes", lines),
                   [&](std::size_t row) { json.field("search", terms_for(lines[row])[0]); });
}

}  // namespace

std::string comparison_json(const Diff& diff) {
  const std::vector<Change>& changes = diff.steps ? diff.steps->changes : diff.changes;
  const std::vector<LineChange>& lines = diff.steps ? diff.steps->lines : diff.lines;
  Facts facts = describe_diff(diff);
  if (!diff.compares_work) {
    const std::vector<Page::Row> rows = describe_readings(diff);
    for (const Page::Row& row : std::span(rows).subspan(1))
      facts.emplace_back(row[0], concat(row[1], " -> ", row[2]));
  }
  return json_line([&](JsonWriter& json) {
    write_facts(json, facts);
    json.key("failures").object([&] { write_facts(json, describe_failures(diff)); });
    json.key("warnings").array([&] {
      for (const Warning& warning : diff.warnings) json.value(warning.message);
    });
    json.field("hasSteps", diff.steps.has_value());
    json.key("tables").array([&] {
      if (!changes.empty())
        json.object([&] {
          write_change_table(json, diff.steps ? "Changes in a step" : "Changes", changes);
        });
      if (!lines.empty()) json.object([&] { write_line_table(json, lines); });
    });
    json.field("text", text_diff(diff, {.width = 110}));
  });
}

}  // namespace warptrace
