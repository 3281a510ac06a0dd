#include "analysis/kernels/kernel_kind.h"

#include <algorithm>

#include "base/data_table.h"

namespace warptrace {

// Made by the build.
std::string_view communication_kernels_csv();
std::string_view kernel_classes_csv();
std::string_view kernel_precisions_csv();
std::string_view operator_classes_csv();

namespace {

// Further back, a name only repeats itself in its parameters.
constexpr std::size_t kTellingLength = 400;

constexpr std::array<std::string_view, 11> kRoleNames = {"",
                                                         "eager",
                                                         "link",
                                                         "foreach",
                                                         "fused",
                                                         "softmax",
                                                         "softmax backward",
                                                         "conversion",
                                                         "strided copy",
                                                         "per channel",
                                                         "channels first"};

template <class Enum>
Enum named(const auto& names, std::string_view name) {
  return static_cast<Enum>(std::ranges::find(names, name) - names.begin());
}

KernelKind kind_in(const DataRow& row) {
  return {named<KernelClass>(kKernelClassNames, row[1]), named<KernelRole>(kRoleNames, row[2])};
}

// Whether the pieces between the stars occur in that order.
bool occurs_in(std::string_view name, std::string_view pattern) {
  for (std::size_t at = 0; at < pattern.size();) {
    const std::string_view piece = pattern.substr(at, pattern.find('*', at) - at);
    const std::size_t found = name.find(piece);
    if (found == std::string_view::npos) return false;
    name.remove_prefix(found + piece.size());
    at += piece.size() + 1;
  }
  return true;
}

const DataRow* first_match(const std::vector<DataRow>& rows, std::string_view name) {
  const auto row =
      std::ranges::find_if(rows, [name](const DataRow& one) { return occurs_in(name, one[0]); });
  return row == rows.end() ? nullptr : &*row;
}

// Takes it off the front of `text`. 0 if there is none.
std::uint32_t take_number(std::string_view& text) {
  const std::size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  const std::uint32_t number = parse_number<std::uint16_t>(text.substr(0, digits)).value_or(0);
  text.remove_prefix(digits);
  return number;
}

// The first "128x64".
std::uint32_t tile_in(std::string_view name) {
  for (std::size_t at = 0; (at = name.find_first_of("123456789")) != std::string_view::npos;) {
    name.remove_prefix(at);
    const std::uint32_t rows = take_number(name);
    if (!name.starts_with('x')) continue;
    name.remove_prefix(1);
    if (const std::uint32_t columns = take_number(name); columns > 0) return rows * columns;
  }
  return 0;
}

// CUTLASS counts it in elements.
std::uint32_t short_alignment_in(std::string_view name, std::string_view precision) {
  constexpr std::string_view kMark = "_align";
  const std::size_t at = name.find(kMark);
  if (at == std::string_view::npos || (precision != "tf32" && !precision.ends_with("16"))) return 0;
  name.remove_prefix(at + kMark.size());
  const std::uint32_t bytes = take_number(name) * (precision == "tf32" ? 4 : 2);
  return bytes < 16 ? bytes : 0;
}

}  // namespace

std::optional<CollectiveKind> collective_of_kernel(std::string_view name) {
  static const std::vector<DataRow> rows = rows_of(communication_kernels_csv());
  const DataRow* row = first_match(rows, name.substr(0, kTellingLength));
  if (row == nullptr || (*row)[1] == "none") return std::nullopt;
  return named<CollectiveKind>(kCollectiveKindNames, (*row)[1]);
}

KernelKind kind_of_kernel(std::string_view demangled) {
  static const std::vector<DataRow> classes = rows_of(kernel_classes_csv());
  static const std::vector<DataRow> precisions = rows_of(kernel_precisions_csv());
  if (is_communication(demangled)) return {KernelClass::kCommunication};
  const std::string_view name = demangled.substr(0, kTellingLength);
  const DataRow* row = first_match(classes, name);
  if (row == nullptr) return {};
  KernelKind kind = kind_in(*row);
  if (const DataRow* precision = first_match(precisions, name)) {
    kind.precision = (*precision)[1];
    if (kind.its_class <= KernelClass::kAttention && !(*precision)[2].empty())
      kind.uses_tensor_cores = (*precision)[2] == "yes";
  }
  if (kind.its_class == KernelClass::kMatrixProduct && kind.uses_tensor_cores.value_or(false))
    kind.alignment_bytes = short_alignment_in(name, kind.precision);
  if (kind.its_class <= KernelClass::kConvolution) kind.tile_elements = tile_in(name);
  return kind;
}

KernelKind kind_of_operator(std::string_view name) {
  static const std::vector<DataRow> rows = rows_of(operator_classes_csv());
  const auto row = std::ranges::find_if(
      rows, [name](const DataRow& one) { return matches_wildcard(name, one[0]); });
  return row == rows.end() ? KernelKind() : kind_in(*row);
}

}  // namespace warptrace
