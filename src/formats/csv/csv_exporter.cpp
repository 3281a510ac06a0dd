#include "formats/csv/csv_exporter.h"

#include <algorithm>

#include "base/text.h"
#include "base/unicode.h"
#include "formats/flat_tables.h"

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

void export_csv(const ExportSource& source, std::string_view table, OutputFile& out) {
  const FlatTables tables(source);
  const auto chosen = std::ranges::find(tables.all(), table, &FlatTable::name);
  if (chosen == tables.all().end()) {
    throw Error(concat("the trace has no ", table), "Choose another --table.");
  }
  out.write(replace_all(replace_all(std::string(chosen->columns), "$", ""), " ", ",") + "\n");
  const Trace& trace = source.trace;
  const std::size_t host_rows = table == "calls" ? trace.calls.size() : trace.ranges.size();
  RowCounter counter(source,
                     table == "calls" || table == "ranges" ? host_rows : trace.operations.size());
  const bool is_terminal = out.is_terminal();
  std::string line;
  chosen->for_each_row([&](std::span<const Cell> cells) {
    line.clear();
    for (const Cell& cell : cells) {
      if (const auto* number = std::get_if<std::int64_t>(&cell)) line += std::to_string(*number);
      if (const auto* text = std::get_if<std::string_view>(&cell)) {
        is_terminal ? append_text(line, printable(*text)) : append_text(line, *text);
      }
      line += ',';
    }
    line.back() = '\n';
    out.write(line);
    counter.count();
  });
}

}  // namespace warptrace
