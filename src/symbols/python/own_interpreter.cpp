#include "symbols/python/own_interpreter.h"

#include "base/paths.h"
#include "base/system.h"
#include "base/text.h"

namespace warptrace::python {
namespace {

// A program that embeds Python may have loaded it privately. "" is the program itself.
std::vector<std::string> possible_homes() {
  std::vector<std::string> homes;
  if (!kWindows) homes.emplace_back();
  for (const std::string& path : loaded_libraries()) {
    if (matches_wildcard(file_name(path), kWindows ? "python3*.dll" : "libpython3*"))
      homes.push_back(path);
  }
  return homes;
}

}  // namespace

std::optional<OwnInterpreter> OwnInterpreter::find() {
  for (const std::string& path : possible_homes()) {
    const Library home(path);
    const std::optional<Runtime> runtime = find_runtime(
        [&](const char* name) { return reinterpret_cast<Address>(home.symbol(name)); }, Memory());
    if (!runtime) continue;
    OwnInterpreter found(*runtime);
    if (!home.bind(found.this_thread_, "PyGILState_GetThisThreadState") ||
        !(home.bind(found.is_finalizing_, "Py_IsFinalizing") ||
          home.bind(found.is_finalizing_, "_Py_IsFinalizing")))
      continue;
    found.module_ = module_at(reinterpret_cast<std::uintptr_t>(found.this_thread_));
    return found;
  }
  return std::nullopt;
}

Stack OwnInterpreter::stack() const {
  std::vector<RawFrame> frames;
  reader_.walk(top_frame(), 0, frames);
  Stack stack;
  Code code;
  for (const RawFrame& raw : frames) {
    if (!reader_.read_code(raw.code, code)) break;
    if (const auto frame = reader_.describe(code, raw.offset)) stack.push_back(*frame);
  }
  return stack;
}

}  // namespace warptrace::python
