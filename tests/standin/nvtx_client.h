#pragma once

#include <array>

#include "base/library.h"
#include "base/system.h"
#include "nvidia/nvtx_abi.h"

namespace standin {

namespace nvtx_client {

namespace nvtx = warptrace::nvtx;

constexpr unsigned kSlots = 16;
inline std::array<std::array<nvtx::Function, kSlots>, 2> functions{};
inline std::array<std::array<nvtx::Function*, kSlots>, 2> slots{};

inline int get_slots(nvtx::Module module, nvtx::Function*** table, unsigned* count) {
  const std::size_t which = module == nvtx::Module::kCore ? 0 : 1;
  for (unsigned id = 1; id < kSlots; ++id) slots.at(which).at(id) = &functions.at(which).at(id);
  *table = slots.at(which).data();
  *count = kSlots;
  return 1;
}

inline bool attach() {
  static const nvtx::Callbacks callbacks{.size = sizeof callbacks, .get_slots = get_slots};
  const std::string path = warptrace::environment("NVTX_INJECTION64_PATH");
  int (*initialize)(nvtx::GetExportTable) = nullptr;
  return !path.empty() && warptrace::Library(path).bind(initialize, "InitializeInjectionNvtx2") &&
         initialize([](std::uint32_t) -> const void* { return &callbacks; }) != 0;
}

inline bool is_attached() {
  static const bool attached = attach();
  return attached;
}

inline std::array<nvtx::Function, kSlots> attach_payloads() {
  std::array<nvtx::Function, kSlots> filled{};
  nvtx::ExtensionSegment segment{.slot_count = kSlots, .slots = filled.data()};
  const nvtx::Extension extension{.size = sizeof extension,
                                  .module = nvtx::kPayloadModule,
                                  .compatibility = 0x0104,
                                  .segment_count = 1,
                                  .segments = &segment};
  const std::string path = warptrace::environment("NVTX_INJECTION64_PATH");
  int (*initialize)(const nvtx::Extension*) = nullptr;
  if (!path.empty() &&
      warptrace::Library(path).bind(initialize, "InitializeInjectionNvtxExtension"))
    initialize(&extension);
  return filled;
}

}  // namespace nvtx_client

// The program's side of NVTX: it loads the tool on first use, and calls through its slots.
template <class Result, class Id, class... Arguments>
Result call_nvtx(Id id, Arguments... arguments) {
  if (!nvtx_client::is_attached()) return Result();
  const auto& functions =
      nvtx_client::functions.at(std::is_same_v<Id, warptrace::nvtx::Core> ? 0 : 1);
  return reinterpret_cast<Result (*)(Arguments...)>(functions.at(static_cast<std::size_t>(id)))(
      arguments...);
}

template <class Result, class... Arguments>
Result call_nvtx_payloads(warptrace::nvtx::PayloadCall id, Arguments... arguments) {
  static const auto functions = nvtx_client::attach_payloads();
  const auto function =
      reinterpret_cast<Result (*)(Arguments...)>(functions.at(static_cast<std::size_t>(id)));
  return function == nullptr ? Result() : function(arguments...);
}

}  // namespace standin
