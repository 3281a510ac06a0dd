#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace warptrace {

// A shared library loaded at run time. It stays loaded unless unload() is called, because GPU
// libraries leave threads and exit handlers behind.
class Library {
 public:
  // Takes a path, or a bare name for the system's search. Throws Error with the loader's reason.
  explicit Library(const std::string& name);

  // Null if the library has no such export.
  void* symbol(const char* name) const;

  template <class Function>
  bool bind(Function*& function, const char* name) const {
    function = reinterpret_cast<Function*>(symbol(name));
    return function != nullptr;
  }

  void unload();

 private:
  void* handle_;
};

// The paths of the libraries in this process, in load order.
std::vector<std::string> loaded_libraries();

// A program or a library in this process.
struct LoadedModule {
  std::string path;
  std::uintptr_t base = 0;  // what the loader has added to the addresses in its file
  std::uintptr_t start = 0;
  std::uintptr_t end = 0;

  bool holds(std::uintptr_t address) const { return address >= start && address < end; }
};

// The one that holds `address`. Its path is empty if there is none.
LoadedModule module_at(std::uintptr_t address);

// Gives the function that is to stand in for the one of this name, or null to leave that alone.
using Redirect = void* (*)(std::string_view name);

// Sends the calls that already loaded code makes to imported functions to their replacements.
// Calls from the library that holds `redirect`, and calls through dlsym, stay as they are.
void hook_imports(Redirect redirect);

// Makes the library that holds `address` hand out the replacements from now on: to dlsym, and to
// code that is loaded later. Addresses that it has handed out before stay valid. It does nothing on
// Windows, whose export tables cannot point into another library.
void hook_exports(const void* address, Redirect redirect);

}  // namespace warptrace
