#include "export/csv_exporter.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "base/text.h"
#include "base/unicode.h"
#include "columns/trace_tables.h"
#include "export/plain_cell.h"
#include "export/row_counter.h"

namespace warptrace {
namespace {

void append_text(std::string& line, std::string_view text) {
  line += '"';
  // A spreadsheet runs such a cell as a formula, even in quotes or after spaces.
  const std::size_t first = std::min(text.find_first_not_of(' '), text.size());
  if (text.substr(first, 1).find_first_of("=+-@\t\r\n") == 0) line += '\'';
  line += replace_all(std::string(text), "\"", "\"\"");
  line += '"';
}

}  // namespace

std::string csv_header(const DataTable& table) {
  std::vector<std::string> keys;
  for (const Column& column : table.columns) keys.emplace_back(column.key);
  return join(keys, ",") + "\n";
}

void append_csv_row(std::string& lines, std::span<const Cell> cells, bool is_terminal) {
  std::string made;
  for (const Cell& original : cells) {
    const PlainCell cell = to_plain(original, made);
    if (const auto* number = std::get_if<std::int64_t>(&cell)) lines += std::to_string(*number);
    if (const auto* real = std::get_if<double>(&cell)) {
      std::array<char, 64> digits{};
      lines.append(
          digits.data(),
          std::to_chars(digits.begin(), digits.end(), *real, std::chars_format::fixed).ptr);
    }
    if (const auto* text = std::get_if<std::string_view>(&cell))
      is_terminal ? append_text(lines, printable(*text)) : append_text(lines, *text);
    lines += ',';
  }
  lines.back() = '\n';
}

std::string_view csv_table_of(std::string_view start) {
  const std::string_view first_line = start.substr(0, start.find_first_of("\r\n"));
  const TraceView empty({});
  // Columns are added at the end, so an earlier header is the greater part of today's.
  for (const DataTable& table : trace_tables(empty)) {
    const std::string header = csv_header(table);
    if (header.starts_with(first_line) && first_line.size() > header.size() / 2) return table.name;
  }
  return {};
}

void export_csv_rows(const DataTable& table, OutputFile& out, const Progress& progress) {
  RowCounter counter(progress, table.size_hint);
  const bool is_terminal = out.is_terminal();
  std::string line;
  table.for_each_row([&](std::span<const Cell> cells) {
    line.clear();
    append_csv_row(line, cells, is_terminal);
    out.write(line);
    counter.count();
  });
}

}  // namespace warptrace
