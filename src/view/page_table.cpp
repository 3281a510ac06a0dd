#include "view/page_table.h"

#include "report/json_report.h"
#include "view/messages.h"
#include "view/terms.h"

namespace warptrace {
namespace {

std::string_view name_for_page(Unit unit) {
  switch (unit) {
    case Unit::kText:
      return "text";
    case Unit::kName:
      return "name";
    case Unit::kNote:
      return "note";
    case Unit::kCount:
      return "count";
    case Unit::kNanoseconds:
      return "ns";
    case Unit::kBytes:
      return "bytes";
    case Unit::kBytesPerSecond:
      return "bytes/s";
    case Unit::kPercent:
      return "%";
  }
  return "text";
}

}  // namespace

void write_facts(JsonWriter& json, const Facts& facts) {
  json.key("facts").array([&] {
    for (const auto& fact : facts) {
      json.array([&] {
        json.value(fact.first);
        json.value(cut_name(fact.second, kLongestName));
      });
    }
  });
}

void write_page_table(JsonWriter& json, const ReportTable& table,
                      const std::function<void(std::size_t row)>& write_more) {
  json.field("key", table.name);
  json.field("totalRows", table.total_rows);
  json.key("columns").array([&] {
    for (const Column& column : table.columns) {
      if (!column.is_on(Screens::kPage)) continue;
      json.object([&] {
        json.field("heading", column.heading);
        json.field("unit", name_for_page(column.unit));
      });
    }
  });
  const auto write_cells = [&](std::span<const Cell> cells) {
    for (std::size_t at = 0; at < cells.size(); ++at) {
      if (!table.columns[at].is_on(Screens::kPage)) continue;
      const auto* text = std::get_if<std::string_view>(&cells[at]);
      text != nullptr ? json.value(cut_name(*text, kLongestLabel)) : write_cell(json, cells[at]);
    }
  };
  std::size_t row = 0;
  json.key("rows").array([&] {
    table.for_each_row([&](std::span<const Cell> cells) {
      json.object([&] {
        json.key("cells").array([&] { write_cells(cells); });
        write_more(row++);
      });
    });
  });
}

}  // namespace warptrace
