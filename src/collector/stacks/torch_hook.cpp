#include "collector/stacks/torch_hook.h"

#include <array>
#include <cstring>
#include <memory>
#include <string>

#include "base/file.h"
#include "base/library.h"
#include "base/paths.h"
#include "base/text.h"

namespace warptrace {
namespace {

constexpr int kOldestTorch = 1;  // minor versions of PyTorch 2
constexpr int kNewestTorch = 14;

// Byte offsets in at::RecordFunction.
constexpr std::size_t kThreadOffset = 88;
constexpr std::size_t kScopeOffset = 96;
constexpr std::size_t kSequenceOffset = 200;
constexpr std::size_t forward_thread_offset(int minor) { return minor < 4 ? 248 : 304; }

constexpr std::uint8_t kBackwardScope = 1;

// at::RecordFunctionCallback.
struct RecordFunctionCallback {
  std::unique_ptr<char> (*start)(const void* record);
  void (*end)(const void* record, void* context);
  double sampling_probability = 1;
  std::array<bool, 10> scopes = {true, true};  // functions, and backward ones
  bool needs_inputs = false;
  bool needs_outputs = false;
  bool needs_ids = false;
};

struct {
  TorchListener listener{};
  std::size_t forward_thread = 0;
  const char* (*name_of)(const void* record) = nullptr;
  void (*disable)(std::uint64_t handle) = nullptr;
  void (*enable)(std::uint64_t handle) = nullptr;
  std::uint64_t (*sequence_number)() = nullptr;
  std::uint64_t handle = 0;
  std::uint64_t backward_handle = 0;
} hook;

template <class Field>
Field field_of(const void* record, std::size_t offset) {
  Field value{};
  std::memcpy(&value, static_cast<const char*>(record) + offset, sizeof value);
  return value;
}

TorchOperator operator_in(const void* record) {
  const bool is_backward = field_of<std::uint8_t>(record, kScopeOffset) == kBackwardScope;
  return {.run = record,
          .name = hook.name_of(record),
          .is_backward = is_backward,
          .sequence = field_of<std::int64_t>(record, kSequenceOffset),
          .forward_thread =
              field_of<std::uint64_t>(record, is_backward ? hook.forward_thread : kThreadOffset)};
}

std::unique_ptr<char> on_start(const void* record) {
  hook.listener.begins(operator_in(record));
  return nullptr;
}

std::unique_ptr<char> on_backward_start(const void* record) {
  hook.listener.backward_begins(operator_in(record));
  return nullptr;
}

void on_end(const void* record, void* /*context*/) { hook.listener.ends(record); }

// "" if the package does not say.
std::string release_in(const std::string& package) {
  constexpr std::string_view kAssignment = "__version__ = '";
  const std::string path = package + "/version.py";
  const std::string text = path_exists(path) ? read_file(path) : "";
  const std::size_t at = text.find(kAssignment);
  if (at == std::string::npos) return {};
  const std::size_t start = at + kAssignment.size();
  return text.substr(start, text.find('\'', start) - start);
}

// A nightly, or a build from source, lies between two releases, so those must agree.
int known_minor_of(const std::string& release) {
  const std::vector<std::string_view> parts =
      split(std::string_view(release).substr(0, release.find('+')), '.');
  const int minor =
      parts.size() >= 3 && parts[0] == "2" ? parse_number<int>(parts[1]).value_or(0) : 0;
  const bool is_final = parts.size() == 3 && parse_number<int>(parts[2]);
  if (minor < kOldestTorch || minor > kNewestTorch ||
      (!is_final && forward_thread_offset(minor - 1) != forward_thread_offset(minor))) {
    throw Error(concat("PyTorch ", release.empty() ? "without a version.py" : release,
                       " is not known to this warptrace"),
                concat("It reads PyTorch 2.", kOldestTorch, " to 2.", kNewestTorch, "."));
  }
  return minor;
}

}  // namespace

bool hook_torch(const TorchListener& listener) {
  if (hook.handle != 0) return true;  // in the process that this one was forked from
  std::string core;
  std::string package;
  for (const std::string& path : loaded_libraries()) {
    if (path.ends_with("/libtorch_cpu.so")) core = path;
    // conda keeps the libraries outside the package, but Python's module is always inside.
    if (contains(path, "/torch/_C.")) package = parent_path(path);
  }
  if (core.empty() || package.empty()) return false;
  const std::string release = release_in(package);
  hook.forward_thread = forward_thread_offset(known_minor_of(release));
  hook.listener = listener;
  const Library library(core);
  std::uint64_t (*add)(RecordFunctionCallback) = nullptr;
  if (!library.bind(hook.name_of, "_ZNK2at14RecordFunction4nameEv") ||
      !library.bind(hook.disable, "_ZN2at15disableCallbackEm") ||
      !library.bind(hook.enable, "_ZN2at16reenableCallbackEm") ||
      !library.bind(hook.sequence_number, "_ZN2at15sequence_number4peekEv") ||
      !library.bind(add, "_ZN2at17addGlobalCallbackENS_22RecordFunctionCallbackE"))
    throw Error(concat("this build of PyTorch ", release, " has no callbacks for operators"));
  hook.backward_handle = add({.start = on_backward_start, .end = nullptr, .scopes = {false, true}});
  hook.disable(hook.backward_handle);
  hook.handle = add({.start = on_start, .end = on_end});
  return true;
}

void switch_torch_hook(TorchHook from, TorchHook to) {
  const auto handle_of = [](TorchHook which) {
    return which == TorchHook::kAllOperators ? hook.handle : hook.backward_handle;
  };
  if (to != TorchHook::kOff) hook.enable(handle_of(to));
  if (from != TorchHook::kOff) hook.disable(handle_of(from));
}

std::uint64_t torch_sequence_number() { return hook.sequence_number(); }

}  // namespace warptrace
