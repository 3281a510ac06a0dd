#pragma once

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

// The file name of the program or library that holds `address`, or "".
std::string library_containing(const void* address);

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
