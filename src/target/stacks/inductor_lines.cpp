#include "target/stacks/inductor_lines.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "base/file.h"
#include "base/paths.h"
#include "base/system.h"
#include "base/text.h"
#include "symbols/elf_file.h"

namespace warptrace {
namespace {

constexpr std::size_t kKeyWithin = 1024;
constexpr std::size_t kLineMapWithin = std::size_t{32} << 20;

// Goes through the strings and integers at the start of a pickle, and builds and runs nothing. It
// knows the opcodes that come before the line map, and ends at any other.
class PickleValues {
 public:
  struct Value {
    std::string_view text;
    std::optional<std::uint32_t> number;
  };

  explicit PickleValues(std::string_view bytes) : rest_(bytes) {}

  std::optional<Value> next() {
    while (!rest_.empty()) {
      const char opcode = take(1)[0];
      if (opcode == '\x94') {
        memo_.push_back(last_);
        continue;
      }
      last_ = {};
      if (!read_argument(opcode)) break;
      if (!last_.text.empty() || last_.number) return last_;
    }
    return std::nullopt;
  }

  bool skip_past(std::string_view text) {
    for (std::optional<Value> value; (value = next());) {
      if (value->text == text) return true;
    }
    return false;
  }

 private:
  // False for an opcode that it does not know.
  bool read_argument(char opcode) {
    switch (opcode) {
      case '\x8c':
      case 'X':
        last_.text = take(number(opcode == 'X' ? 4 : 1));
        return true;
      case 'K':
      case 'M':
        last_.number = number(opcode == 'K' ? 1 : 2);
        return true;
      case 'J':
        last_.number = number(4);
        return true;
      case 'h':
      case 'j':
        last_ = remembered(number(opcode == 'h' ? 1 : 4));
        return true;
      case '\x80':
      case '\x95':
        take(opcode == '\x80' ? 1 : 8);
        return true;
      default:
        return contains("()]}N\x81\x85\x86\x87\x88\x89\x93RbsuQtae", {&opcode, 1});
    }
  }

  std::string_view take(std::size_t size) {
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    return taken;
  }
  std::uint32_t number(std::size_t size) {
    std::string bytes(take(size));
    bytes.resize(sizeof(std::uint32_t));
    return number_at<std::uint32_t>(bytes, 0);
  }
  Value remembered(std::size_t index) const {
    return {.text = index < memo_.size() ? memo_[index].text : ""};
  }

  std::string_view rest_;
  Value last_;
  std::vector<Value> memo_;
};

std::string start_of_file(const std::string& path, std::size_t size) {
  try {
    File file(path, File::Mode::kRead);
    std::string bytes(std::min<std::uint64_t>(size, file.size()), '\0');
    bytes.resize(file.read(bytes));
    return bytes;
  } catch (const FileError&) {
    return {};
  }
}

// Its lines read:   File "model.py", line 12, in forward   and then the source.
InductorLines::ModelStack parse_traceback(std::string_view text) {
  constexpr std::string_view kFile = "File \"";
  constexpr std::string_view kLine = "\", line ";
  constexpr std::string_view kIn = ", in ";
  InductorLines::ModelStack stack;
  for (const std::string_view indented : split(text, '\n')) {
    const std::string_view row = trim(indented);
    const std::size_t line_at = row.rfind(kLine);
    const std::size_t name_at = row.find(kIn, line_at);
    if (!row.starts_with(kFile) || name_at == std::string_view::npos) {
      if (!stack.empty() && stack.back().source.empty()) stack.back().source = row;
      continue;
    }
    const std::size_t number_at = line_at + kLine.size();
    const auto line = parse_number<std::uint32_t>(row.substr(number_at, name_at - number_at));
    stack.push_back({{.function = std::string(row.substr(name_at + kIn.size())),
                      .file = std::string(row.substr(kFile.size(), line_at - kFile.size())),
                      .line = line.value_or(0)}});
  }
  return stack;
}

}  // namespace

// The module is CACHE/xy/KEY.py, and its entry some CACHE/fxgraph/xy/GRAPH/GUARDS that names KEY.
InductorLines::LineMap InductorLines::read_line_map(const std::string& module) {
  const std::string name = file_name(module);
  const std::string key = name.substr(0, name.find('.'));
  if (!entry_by_key_.contains(key)) {
    for (const std::string& entry : find_paths(parent_path(parent_path(module)), "fxgraph/*/*/*")) {
      if (!seen_entries_.insert(entry).second) continue;
      const std::string start = start_of_file(entry, kKeyWithin);
      PickleValues values(start);
      if (const auto its_key = values.skip_past("cache_key") ? values.next() : std::nullopt)
        entry_by_key_[std::string(its_key->text)] = entry;
    }
  }
  if (!entry_by_key_.contains(key)) return {};
  const std::string entry = start_of_file(entry_by_key_[key], kLineMapWithin);
  PickleValues values(entry);
  LineMap tracebacks;
  if (!values.skip_past("cache_linemap")) return tracebacks;
  // Pairs of a line and a traceback or None, until the next attribute's name.
  std::string* awaited = nullptr;
  for (std::optional<PickleValues::Value> value; (value = values.next());) {
    if (value->number) {
      awaited = &tracebacks[*value->number];
    } else if (awaited != nullptr) {
      *std::exchange(awaited, nullptr) = value->text;
    } else {
      break;
    }
  }
  return tracebacks;
}

InductorLines::ModelStack InductorLines::behind(const std::string& module, std::uint32_t line) {
  // A module already runs while it is compiled, and its entry is written only after that.
  constexpr Time kRetryAfter = 50 * kMillisecond;
  const auto entry = by_module_.try_emplace(module).first;
  if (entry->second.empty() && monotonic_time() >= next_try_[module]) {
    entry->second = read_line_map(module);
    next_try_[module] = monotonic_time() + kRetryAfter;
  }
  const auto after = entry->second.upper_bound(line);
  return after == entry->second.begin() ? ModelStack() : parse_traceback(std::prev(after)->second);
}

}  // namespace warptrace
