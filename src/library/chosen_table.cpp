#include "library/chosen_table.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace warptrace {
namespace {

std::size_t index_among(const std::vector<std::string>& names, const std::string& name,
                        std::string_view kind) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end())
    throw Error(concat("there is no ", kind, " '", name, "'"), "There are: " + join(names, ", "));
  return static_cast<std::size_t>(found - names.begin());
}

}  // namespace

ChosenTable::ChosenTable(const std::string& name, const std::vector<std::string>& columns)
    : table_(index_among(trace_table_names(), name, "table")) {
  const TraceView empty({});
  const DataTable table = trace_tables(empty)[table_];
  is_about_whole_run_ = warptrace::is_about_whole_run(table);
  std::vector<std::string> keys;
  std::vector<std::size_t> places;
  for (std::size_t place = 0; place < table.columns.size(); ++place) {
    if (table.columns[place].key.empty()) continue;
    keys.emplace_back(table.columns[place].key);
    places.push_back(place);
  }
  for (const std::string& key : columns.empty() ? keys : columns) {
    const std::size_t place = places[index_among(keys, key, "column")];
    if (std::ranges::count(indices_, place) > 0)
      throw Error(concat("the column '", key, "' is named twice"), "Name each once.");
    indices_.push_back(place);
    columns_.push_back(table.columns[place]);
  }
}

}  // namespace warptrace
