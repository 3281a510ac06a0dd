#include "target/stacks/inductor_lines.h"

#include <algorithm>
#include <optional>

#include "base/file.h"
#include "base/paths.h"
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
    bool ends_list = false;
  };

  explicit PickleValues(std::string_view bytes) : rest_(bytes) {}

  std::optional<Value> next() {
    constexpr std::string_view kWithoutValue = "()]}N\x81\x85\x86\x87\x88\x89\x93RbsuQt";
    while (!rest_.empty()) {
      const char opcode = take(1)[0];
      if (opcode == '\x94') {
        memo_.push_back(last_);
        continue;
      }
      last_ = {};
      if (opcode == '\x8c' || opcode == 'X') last_.text = take(number(opcode == 'X' ? 4 : 1));
      else if (opcode == 'K' || opcode == 'M') last_.number = number(opcode == 'K' ? 1 : 2);
      else if (opcode == 'J') last_.number = number(4);
      else if (opcode == 'h' || opcode == 'j') last_ = remembered(number(opcode == 'h' ? 1 : 4));
      else if (opcode == 'a' || opcode == 'e') last_.ends_list = true;
      else if (opcode == '\x80' || opcode == '\x95') take(opcode == '\x80' ? 1 : 8);
      else if (!contains(kWithoutValue, {&opcode, 1})) break;
      if (!last_.text.empty() || last_.number || last_.ends_list) return last_;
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
  const std::string entry = start_of_file(entry_by_key_[key], kLineMapWithin);
  PickleValues values(entry);
  LineMap tracebacks;
  if (!values.skip_past("cache_linemap")) return tracebacks;
  // Pairs of a line and a traceback or None. A long list comes in several parts.
  std::string* awaited = nullptr;
  for (std::optional<PickleValues::Value> value; (value = values.next());) {
    if (!value->text.empty() && awaited == nullptr) break;
    if (!value->text.empty()) *awaited = value->text;
    awaited = value->number ? &tracebacks[*value->number] : nullptr;
  }
  return tracebacks;
}

InductorLines::ModelStack InductorLines::behind(const std::string& module, std::uint32_t line) {
  const auto [entry, is_new] = by_module_.try_emplace(module);
  if (is_new) entry->second = read_line_map(module);
  const auto after = entry->second.upper_bound(line);
  return after == entry->second.begin() ? ModelStack() : parse_traceback(std::prev(after)->second);
}

}  // namespace warptrace
