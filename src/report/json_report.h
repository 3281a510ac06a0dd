#pragma once

#include <string>

#include "analysis/report.h"
#include "base/json_writer.h"
#include "columns/column.h"

namespace warptrace {

// Scripts depend on these keys: add to them, but never rename or remove one.
std::string json_report(const Report& report);
// Every list of objects but the warnings has at most `top`.
void write_report(JsonWriter& json, const Report& report, std::size_t top = kAllRows);

// The keys "warnings", which is never cut, and "omitted", which counts what has been.
void write_warnings(JsonWriter& json, std::span<const Warning> warnings);
void write_omitted(JsonWriter& json);

// Adds its members to the current object.
void write_source_line(JsonWriter& json, const SourceLine& line);

void write_cell(JsonWriter& json, const Cell& cell);

// Adds a row's members to the current object.
void write_members(JsonWriter& json, const DataTable& table, std::span<const Cell> cells);

}  // namespace warptrace
