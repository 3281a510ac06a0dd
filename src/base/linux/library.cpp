#include "base/library.h"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <span>

#include "base/error.h"
#include "base/paths.h"
#include "base/system.h"

namespace warptrace {

Library::Library(const std::string& name) : handle_(dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL)) {
  if (handle_ == nullptr) throw Error(dlerror());
}

void* Library::symbol(const char* name) const {
  void* address = dlsym(handle_, name);
  // A failure left pending would be reported to the program's own next dlerror().
  if (address == nullptr) dlerror();
  return address;
}

void Library::unload() { dlclose(handle_); }

std::vector<std::string> loaded_libraries() {
  std::vector<std::string> paths;
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t /*size*/, void* out) {
        if (info->dlpi_name != nullptr && info->dlpi_name[0] != '\0') {
          static_cast<std::vector<std::string>*>(out)->emplace_back(info->dlpi_name);
        }
        return 0;
      },
      &paths);
  return paths;
}

// dladdr would search all of the module's symbols too.
LoadedModule module_at(std::uintptr_t address) {
  LoadedModule found{.start = address};
  const int has_found = dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t /*size*/, void* out) {
        auto& wanted = *static_cast<LoadedModule*>(out);
        LoadedModule module{.base = info->dlpi_addr, .start = UINTPTR_MAX};
        for (const Elf64_Phdr& segment : std::span(info->dlpi_phdr, info->dlpi_phnum)) {
          if (segment.p_type != PT_LOAD) continue;
          module.start = std::min(module.start, module.base + segment.p_vaddr);
          module.end = std::max(module.end, module.base + segment.p_vaddr + segment.p_memsz);
        }
        if (!module.holds(wanted.start)) return 0;
        wanted = module;
        wanted.path = info->dlpi_name;
        return 1;
      },
      &found);
  if (has_found == 0) return {};
  if (!found.path.starts_with('/'))
    found.path = found.path.empty() ? executable_path() : real_path(found.path);
  return found;
}

}  // namespace warptrace
