#include "symbols/native/module_symbols.h"

#include <link.h>

#include "symbols/elf_file.h"

#include WARPTRACE_BACKTRACE_HEADER

namespace warptrace {
namespace {

void ignore_error(void* /*data*/, const char* /*message*/, int /*error*/) {}

std::string text_or_empty(const char* text) { return text != nullptr ? text : ""; }

std::uintptr_t own_program_base() {
  std::uintptr_t base = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* program, std::size_t /*size*/, void* out) {
        *static_cast<std::uintptr_t*>(out) = program->dlpi_addr;
        return 1;
      },
      &base);
  return base;
}

}  // namespace

// libbacktrace takes the file for this program's own, and so puts it where this program lies. It
// cannot free its state, and keeps the pointer to the path until the first look-up.
struct ModuleSymbols::State {
  std::string path;
  std::uintptr_t base = 0;
  backtrace_state* tables = nullptr;
};

ModuleSymbols::ModuleSymbols() : state_(std::make_unique<State>()) {
  state_->tables = backtrace_create_state(nullptr, 0, ignore_error, nullptr);
  if (state_->tables == nullptr) throw std::bad_alloc();
}

ModuleSymbols::ModuleSymbols(const std::string& path) : state_(std::make_unique<State>()) {
  File file(path, File::Mode::kRead);
  state_->path = path;
  state_->base = ElfFile(file).is_position_independent() ? own_program_base() : 0;
  state_->tables = backtrace_create_state(state_->path.c_str(), 0, ignore_error, nullptr);
  if (state_->tables == nullptr) throw std::bad_alloc();
  frames_at(0);  // now, since it would read this program in place of a file that has gone
}

ModuleSymbols::~ModuleSymbols() = default;

Stack ModuleSymbols::frames_at(std::uint64_t offset) const {
  Stack frames;
  backtrace_pcinfo(
      state_->tables, state_->base + offset,
      [](void* found, std::uintptr_t /*pc*/, const char* file, int line, const char* function) {
        static_cast<Stack*>(found)->push_back(
            {text_or_empty(function), text_or_empty(file), static_cast<std::uint32_t>(line)});
        return 0;
      },
      ignore_error, &frames);
  if (frames.empty()) frames.emplace_back();
  if (frames.back().function.empty()) {
    backtrace_syminfo(
        state_->tables, state_->base + offset,
        [](void* frame, std::uintptr_t /*pc*/, const char* name, std::uintptr_t /*start*/,
           std::uintptr_t /*size*/) {
          static_cast<StackFrame*>(frame)->function = text_or_empty(name);
        },
        ignore_error, &frames.back());
  }
  return frames;
}

}  // namespace warptrace
