#include "symbols/native/symbolizer.h"

#include "base/error.h"
#include "base/paths.h"

namespace warptrace {
namespace {

std::unique_ptr<ModuleSymbols> symbols_if_readable(const std::string& path) {
  try {
    return std::make_unique<ModuleSymbols>(path);
  } catch (const Error&) {
    return nullptr;
  }
}

}  // namespace

Stack Symbolizer::frames_at(const std::string& module, std::uint64_t offset) {
  const auto [entry, is_new] = modules_.try_emplace(module);
  if (is_new) entry->second = symbols_if_readable(module);
  Stack frames = entry->second ? entry->second->frames_at(offset) : Stack(1);
  for (StackFrame& frame : frames) frame.module = file_name(module);
  return frames;
}

}  // namespace warptrace
