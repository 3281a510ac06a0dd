#include "formats/smi/column_parser.h"

#include <algorithm>

#include "base/text.h"
#include "formats/smi/words.h"

namespace warptrace::smi {
namespace {

constexpr std::string_view kSeparators = " \t,";

constexpr std::pair<std::string_view, std::int32_t Sample::*> kColumns[] = {
    {"pwr", &Sample::power},
    {"temp", &Sample::temperature},
    {"gtemp", &Sample::temperature},
    {"sm", &Sample::utilization},
    {"mem", &Sample::memory_utilization},
    {"fb", &Sample::memory_used},
    {"pclk", &Sample::sm_clock},
    {"mclk", &Sample::memory_clock},
    {"rxpci", &Sample::pcie_in},
    {"txpci", &Sample::pcie_out},
    {"smutil", &Sample::sm_activity},
    {"dram", &Sample::dram_bandwidth}};

void take_value(std::string_view column, std::string_view word, Sample& values) {
  const std::int32_t value = parse_quantity(word).thousandths;
  for (const auto& [name, member] : kColumns) {
    if (name == column) values.*member = value;
  }
  if ((column == "pviol" || column == "tviol") && value >= 0) {
    note_clock_event(clock_event_bit(column == "pviol" ? "sw_power_cap" : "sw_thermal_slowdown"),
                     value > 0 ? "Active" : "Not Active", values);
  }
}

}  // namespace

bool ColumnParser::take_header(std::string_view text) {
  std::vector<std::string> names;
  for (std::string_view rest = text, word; !(word = pop_word(rest, " \t,#")).empty();)
    names.emplace_back(word);
  const auto has = [&](std::string_view name) {
    return std::ranges::find(names, name) != names.end();
  };
  if (has("Idx")) return !columns_.empty();  // the units
  if (!has("gpu") || names.size() < 2 ||
      (names[0] != "gpu" && names[0] != "Date" && names[0] != "Time"))
    return false;
  lists_processes_ = has("pid");
  columns_ = std::move(names);
  last_column_end_ = text.find_last_not_of(" \t") + 1;
  return true;
}

bool ColumnParser::take(Line line, const Stamp& above) {
  if (const std::size_t mark = line.text.find('#'); mark != std::string_view::npos) {
    // A header may follow a row that was cut, on the same line.
    const bool is_glued = !trim(line.text.substr(0, mark)).empty();
    if (take_header(line.text.substr(is_glued ? mark : 0))) return true;
  }
  if (columns_.empty()) return false;

  // Numbers are aligned to the right, so one that ends early was cut.
  const bool last_is_whole = line.text.size() >= last_column_end_ || line.text.ends_with(' ') ||
                             (line.is_ended && !contains(line.text, "  "));
  Reading reading{.stamp = above};
  ProcessReading process;
  std::string moment;
  std::string_view rest = line.text;
  for (const std::string& column : columns_) {
    const std::string_view word =
        column == "command" ? trim(std::exchange(rest, {})) : pop_word(rest, kSeparators);
    if (word.empty()) return false;
    if (column == "gpu") {
      reading.index = parse_number<std::int32_t>(word);
    } else if (column == "Date" || column == "Time") {
      moment += concat(word, " ");
    } else if (column == "pid") {
      process.pid = parse_number<std::uint32_t>(word).value_or(0);
    } else if (column == "command") {
      process.name = word;
    } else if (&column != &columns_.back() || last_is_whole) {
      take_value(column, word, reading.values);
    } else {
      sink_.notice("cut-reading", kCutMessage);
    }
  }
  if (!reading.index || !trim(rest).empty()) return false;
  if (!moment.empty()) reading.stamp = parse_moment(moment).stamp();
  if (lists_processes_) {
    process.memory_used = reading.values.memory_used;
    process.utilization = reading.values.utilization;
    reading.values = {};
    add_process(reading, process);
  } else {
    sink_.add(reading);
  }
  return true;
}

// A cycle ends when the time changes, or when a process is listed again.
void ColumnParser::add_process(const Reading& reading, const ProcessReading& process) {
  const std::int32_t gpu = reading.index.value_or(0);
  const auto first_of_gpu = listed_.lower_bound({gpu, 0});
  bool has_gpu = first_of_gpu != listed_.end() && first_of_gpu->first == gpu;
  const bool was_empty = has_gpu && (process.pid == 0 || first_of_gpu->second == 0);
  const bool is_later = std::exchange(cycle_time_, reading.stamp.time) != reading.stamp.time;
  if (is_later || was_empty || listed_.contains({gpu, process.pid})) {
    listed_.clear();
    has_gpu = false;
  }
  listed_.emplace(gpu, process.pid);
  if (!has_gpu) sink_.add(reading);
  if (process.pid != 0) sink_.add(gpu, process);
}

}  // namespace warptrace::smi
