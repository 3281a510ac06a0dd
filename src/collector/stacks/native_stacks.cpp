#include "collector/stacks/native_stacks.h"

#include <algorithm>
#include <ranges>

#include "base/paths.h"
#include "base/text.h"

namespace warptrace {
namespace {

// Unwinding may take this much, and a hundredth of the time besides.
constexpr Time kUnwindingAllowance = 100 * kMillisecond;
constexpr std::size_t kMaxPlaces = std::size_t{1} << 19;

bool has_prefix(const std::string& module, std::initializer_list<std::string_view> prefixes) {
  const std::string name = file_name(module);
  return std::ranges::any_of(prefixes, [&](auto prefix) { return name.starts_with(prefix); });
}

bool is_ours_or_cuptis(const std::string& module) {
  return contains(module, "warptrace-collector") || has_prefix(module, {"libcupti", "cupti"});
}

// Such libraries have no symbols but those of their entry points.
bool is_nvidias(const std::string& module) {
  return has_prefix(module, {"libcuda", "libcublas", "libcudnn", "libcufft", "libcus", "libcurand",
                             "libnv", "nvcuda", "cublas", "cudnn"});
}

}  // namespace

NativeStacks::Unwound NativeStacks::unwind_from(const void* anchor) const {
  Unwound stack{.addresses = unwind(anchor, boundary_)};
  LoadedModule module;
  for (const ReturnAddress& address : std::views::reverse(stack.addresses)) {
    const bool is_same_module = module.holds(address.value);
    if (!is_same_module) module = module_at(address.value);
    if (!is_same_module && is_ours_or_cuptis(module.path)) break;
    if (module.path.empty() || boundary_.holds(address.value) ||
        (is_same_module && is_nvidias(module.path)))
      continue;
    // The call is before the place that it returns to, which may be on the next line.
    stack.places.emplace_back(module.path, address.value - 1 - module.base);
  }
  return stack;
}

std::uint32_t NativeStacks::remember(const void* anchor, const Unwound& stack) {
  if (places_ > kMaxPlaces) {
    memo_ = {};
    paths_.clear();
    extended_ = {};
    places_ = 0;
  }
  std::vector<Place>& path = paths_.emplace_back();
  for (const auto& [module, offset] : stack.places) {
    const auto known = std::ranges::find(modules_, module);
    path.push_back({static_cast<std::uint32_t>(known - modules_.begin()), offset});
    if (known == modules_.end()) modules_.push_back(module);
  }
  places_ += path.size() + 1;
  const auto number = static_cast<std::uint32_t>(paths_.size() - 1);
  memo_.add(anchor, stack.addresses, number);
  return number;
}

[[gnu::noinline]] StackId NativeStacks::extend(StackTree& tree, StackId stack,
                                               std::unique_lock<std::mutex>& lock) {
  const void* anchor = __builtin_frame_address(0);
  std::optional<std::uint32_t> number = memo_.find(anchor);
  if (!number) {
    const Time began = clock_.now();
    if (!is_thorough_ && unwinding_ > kUnwindingAllowance + (began - start_) / 100) return stack;
    lock.unlock();
    const Unwound unwound = unwind_from(anchor);
    lock.lock();
    number = remember(anchor, unwound);
    unwinding_ += clock_.now() - began;
  }
  const std::uint64_t key = (std::uint64_t{*number} + 1) << 32 | stack;
  if (const std::optional<StackId> known = extended_.find(key)) return *known;
  for (const Place& place : paths_[*number]) {
    stack = tree.extend(stack, {place.offset, place.module, CallFrameKind::kNative}, [&] {
      return StackTree::Definition{.module = modules_[place.module], .address = place.offset};
    });
  }
  extended_.set(key, stack);
  return stack;
}

}  // namespace warptrace
