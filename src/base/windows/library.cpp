#include "base/library.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "base/unicode.h"
#include "base/windows/win32.h"

#include <psapi.h>

namespace warptrace {
namespace {

std::vector<HMODULE> loaded_modules() {
  std::vector<HMODULE> modules(4096);
  DWORD bytes = 0;
  EnumProcessModules(GetCurrentProcess(), modules.data(),
                     static_cast<DWORD>(modules.size() * sizeof(HMODULE)), &bytes);
  modules.resize(std::min(modules.size(), bytes / sizeof(HMODULE)));
  return modules;
}

std::string path_of(HMODULE module) {
  const std::wstring path = read_wide(
      [module](wchar_t* buffer, DWORD size) { return GetModuleFileNameW(module, buffer, size); });
  return replace_all(to_utf8(path), "\\", "/");
}

HMODULE module_containing(const void* address) {
  HMODULE module = nullptr;
  GetModuleHandleExW(
      GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT,
      static_cast<LPCWSTR>(address), &module);
  return module;
}

template <class T>
T* in_module(HMODULE module, std::uint64_t offset) {
  return reinterpret_cast<T*>(reinterpret_cast<char*>(module) + offset);
}

void store(void** slot, void* value) {
  DWORD previous = 0;
  if (VirtualProtect(static_cast<void*>(slot), sizeof *slot, PAGE_READWRITE, &previous) == 0)
    return;
  *slot = value;
  VirtualProtect(static_cast<void*>(slot), sizeof *slot, previous, &previous);
}

void hook_module(HMODULE module, Redirect redirect) {
  const auto header = static_cast<std::uint64_t>(in_module<IMAGE_DOS_HEADER>(module, 0)->e_lfanew);
  const DWORD imports = in_module<IMAGE_NT_HEADERS>(module, header)
                            ->OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_IMPORT]
                            .VirtualAddress;
  if (imports == 0) return;
  for (const auto* dll = in_module<IMAGE_IMPORT_DESCRIPTOR>(module, imports); dll->Name != 0;
       ++dll) {
    if (dll->OriginalFirstThunk == 0) continue;
    auto* slot = in_module<void*>(module, dll->FirstThunk);
    for (const auto* entry = in_module<IMAGE_THUNK_DATA>(module, dll->OriginalFirstThunk);
         entry->u1.AddressOfData != 0; ++entry, ++slot) {
      if (IMAGE_SNAP_BY_ORDINAL(entry->u1.Ordinal)) continue;
      const char* name = in_module<IMAGE_IMPORT_BY_NAME>(module, entry->u1.AddressOfData)->Name;
      if (void* replacement = redirect(name)) store(slot, replacement);
    }
  }
}

}  // namespace

Library::Library(const std::string& name) {
  const std::string path = replace_all(name, "/", "\\");
  handle_ = LoadLibraryExW(to_wide(path).c_str(), nullptr,
                           contains(path, "\\") ? LOAD_WITH_ALTERED_SEARCH_PATH : 0);
  if (handle_ == nullptr) throw Error(concat(name, ": ", last_error().message()));
}

void* Library::symbol(const char* name) const {
  return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(handle_), name));
}

void Library::unload() { FreeLibrary(static_cast<HMODULE>(handle_)); }

std::vector<std::string> loaded_libraries() {
  std::vector<std::string> paths;
  for (HMODULE module : loaded_modules()) paths.push_back(path_of(module));
  return paths;
}

LoadedModule module_at(std::uintptr_t address) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): an unwinder gives integers
  HMODULE module = module_containing(reinterpret_cast<const void*>(address));
  MODULEINFO info{};
  if (module == nullptr ||
      GetModuleInformation(GetCurrentProcess(), module, &info, sizeof info) == 0)
    return {};
  const auto base = reinterpret_cast<std::uintptr_t>(module);
  return {.path = path_of(module), .base = base, .start = base, .end = base + info.SizeOfImage};
}

void hook_imports(Redirect redirect) {
  HMODULE own = module_containing(reinterpret_cast<void*>(redirect));
  for (HMODULE module : loaded_modules()) {
    if (module != own) hook_module(module, redirect);
  }
}

void hook_exports(const void* /*address*/, Redirect /*redirect*/) {}

}  // namespace warptrace
