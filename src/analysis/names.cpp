#include "analysis/names.h"

#include "base/text.h"
#include "trace/call_kind.h"

namespace warptrace {
namespace {

bool is_identifier_character(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
}

// Where the bracket that closes at `text[close]` was opened, or npos.
std::size_t opening_of(std::string_view text, std::size_t close, char opening) {
  int depth = 0;
  for (std::size_t at = close + 1; at-- > 0;) {
    depth += int{text[at] == text[close]} - int{text[at] == opening};
    if (depth == 0) return at;
  }
  return std::string_view::npos;
}

std::string_view without_parameters(std::string_view name) {
  if (!name.ends_with(')')) return name;
  const std::size_t open = opening_of(name, name.size() - 1, '(');
  // "Memcpy HtoD (Pinned)" has no parameters.
  const bool has_parameters = open != std::string_view::npos && open > 0 && name[open - 1] != ' ';
  return has_parameters ? name.substr(0, open) : name;
}

// Where the last word of a declaration starts, with its namespaces and template arguments. Within
// parentheses, "<" and ">" may be operators.
std::size_t start_of_last_word(std::string_view declaration) {
  int parentheses = 0;
  int angles = 0;
  for (std::size_t at = declaration.size(); at-- > 0;) {
    const char letter = declaration[at];
    parentheses += int{letter == ')' || letter == '}' || letter == ']'} -
                   int{letter == '(' || letter == '{' || letter == '['};
    if (parentheses == 0) angles += int{letter == '>'} - int{letter == '<'};
    if (letter == ' ' && parentheses == 0 && angles == 0) return at + 1;
  }
  return 0;
}

// A kernel returns void, but a template may spell that in any way, as with enable_if<...>::type.
// A name that is no declaration, such as "fused add", keeps all its words.
std::string_view without_return_type(std::string_view name, bool had_parameters) {
  if (name.starts_with("void ")) return name.substr(5);
  const std::size_t start = start_of_last_word(name);
  const bool has_type =
      contains(name.substr(0, start), "::") || contains(name.substr(0, start), "<");
  return has_type || (had_parameters && name.ends_with('>')) ? name.substr(start) : name;
}

std::string without_namespaces(std::string_view name) {
  std::string out;
  for (std::size_t at = 0; at < name.size(); ++at) {
    if (name.substr(at, 2) != "::" || out.empty() || !is_identifier_character(out.back())) {
      out += name[at];
      continue;
    }
    while (!out.empty() && is_identifier_character(out.back())) out.pop_back();
    ++at;
  }
  return out;
}

}  // namespace

std::string shorten(std::string_view demangled) {
  const std::string named = replace_all(std::string(demangled), "(anonymous namespace)::", "");
  const std::string_view declared = without_parameters(named);
  const std::string brief =
      replace_all(without_namespaces(without_return_type(declared, declared.size() < named.size())),
                  "> >", ">>");
  return brief.empty() ? std::string(demangled) : replace_all(brief, "> >", ">>");
}

std::string function_name(std::string_view symbol) {
  if (symbol.starts_with("operator()")) return "a lambda";  // DWARF gives it no other name
  std::string plain = demangle(symbol);
  plain.resize(std::min(plain.find(" [clone "), plain.size()));
  if (const std::size_t lambda = plain.find("::{lambda"); lambda < plain.find('<'))
    plain.resize(lambda);
  while (plain.ends_with(" const") || plain.ends_with(" &")) plain.resize(plain.rfind(' '));
  return shorten(plain);
}

bool is_cuda_glue(std::string_view function) {
  return function.starts_with("libcudart_") || function.starts_with("__cuda") ||
         function.starts_with("cudart") || contains(function, "__device_stub") ||
         (function.starts_with("cuda") && classify_call(function) != CallKind::kOther);
}

// A kernel's plain identifier is what ncu matches by default.
std::string nsight_compute_command(std::string_view kernel, std::string_view program) {
  const bool is_usable = !program.empty() && program != "warptrace selftest";
  return concat("ncu --set full -c 1 -k ",
                shell_join({std::string(kernel.substr(0, kernel.find('<')))}), " ",
                is_usable ? program : "PROGRAM");
}

std::string_view name_of(CopyDirection direction) {
  switch (direction) {
    case CopyDirection::kHostToDevice:
      return "host to device";
    case CopyDirection::kDeviceToHost:
      return "device to host";
    case CopyDirection::kDeviceToDevice:
      return "device to device";
    case CopyDirection::kHostToHost:
      return "host to host";
    case CopyDirection::kPeer:
      return "peer to peer";
    default:
      return "unknown";
  }
}

std::string_view host_memory_of(const Work& copy) {
  const auto either_is = [&copy](MemoryKind kind) { return copy.from == kind || copy.to == kind; };
  if (copy.kind == WorkKind::kMigration) return "migration";
  if (copy.kind == WorkKind::kDecompression) return "decompression";
  if (either_is(MemoryKind::kPageable)) return "pageable";
  return either_is(MemoryKind::kPinned) ? "pinned" : "";
}

std::string label_of(const Trace& trace, const Work& work) {
  switch (work.kind) {
    case WorkKind::kKernel:
      return work.name == 0 ? "unnamed kernel" : shorten(demangle(trace.text(work.name)));
    case WorkKind::kCopy:
      return concat("copy ", name_of(work.direction));
    case WorkKind::kMigration:
      return concat("migration ", name_of(work.direction));
    case WorkKind::kDecompression:
      return "decompression";
    case WorkKind::kMemset:
      return "memset";
    case WorkKind::kGraph:
      return work.name != 0 ? std::string(trace.text(work.name)) : concat("graph ", work.graph);
  }
  return "unknown work";
}

}  // namespace warptrace
