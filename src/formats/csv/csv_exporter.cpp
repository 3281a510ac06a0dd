#include "formats/csv/csv_exporter.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <map>

#include "base/text.h"
#include "base/unicode.h"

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

std::string csv_header(std::string_view columns) {
  std::string header = replace_all(std::string(columns), " ", ",") + "\n";
  std::erase_if(header, [](char c) { return c == '$' || c == '~'; });
  return header;
}

void append_csv_row(std::string& lines, std::span<const Cell> cells, bool is_terminal) {
  for (const Cell& cell : cells) {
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
  const Trace empty;
  const FlatTables tables({.trace = empty});
  // Columns are added at the end, so an earlier header is the greater part of today's.
  for (const FlatTable& table : tables.all()) {
    const std::string header = csv_header(table.columns);
    if (header.starts_with(first_line) && first_line.size() > header.size() / 2) return table.name;
  }
  return {};
}

void export_csv(const ExportSource& source, std::string_view table, OutputFile& out) {
  const FlatTables tables(source);
  const auto chosen = std::ranges::find(tables.all(), table, &FlatTable::name);
  if (chosen == tables.all().end()) {
    throw Error(concat("the trace has no ", table), "Choose another --table.");
  }
  out.write(csv_header(chosen->columns));
  const Trace& trace = source.trace;
  const std::map<std::string_view, std::size_t> sizes = {{"calls", trace.calls.size()},
                                                         {"ranges", trace.ranges.size()},
                                                         {"samples", trace.samples.size()}};
  RowCounter counter(source, sizes.contains(table) ? sizes.at(table) : trace.operations.size());
  const bool is_terminal = out.is_terminal();
  std::string line;
  chosen->for_each_row([&](std::span<const Cell> cells) {
    line.clear();
    append_csv_row(line, cells, is_terminal);
    out.write(line);
    counter.count();
  });
}

}  // namespace warptrace
