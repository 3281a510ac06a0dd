#include "base/library.h"

#include <dlfcn.h>
#include <link.h>

#include "base/error.h"
#include "base/paths.h"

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

std::string library_containing(const void* address) {
  Dl_info info{};
  return dladdr(address, &info) != 0 && info.dli_fname != nullptr ? file_name(info.dli_fname) : "";
}

}  // namespace warptrace
