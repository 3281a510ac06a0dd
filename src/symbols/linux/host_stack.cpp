#include "symbols/host_stack.h"

#include <dlfcn.h>
#include <execinfo.h>

#include <cstdio>
#include <memory>

#include "base/library.h"
#include "base/text.h"

#include WARPTRACE_BACKTRACE_HEADER

namespace warptrace {
namespace {

constexpr int kDeepest = 192;

std::string text_or_empty(const char* text) { return text != nullptr ? text : ""; }

Stack frames_at(const char* instruction) {
  Stack frames;
  const auto address = reinterpret_cast<std::uintptr_t>(instruction);
  const auto ignore = [](void* /*data*/, const char* /*message*/, int /*error*/) {};
  static backtrace_state* const state = backtrace_create_state(nullptr, 0, ignore, nullptr);
  backtrace_pcinfo(
      state, address,
      [](void* found, std::uintptr_t /*pc*/, const char* file, int line, const char* function) {
        static_cast<Stack*>(found)->push_back(
            {text_or_empty(function), text_or_empty(file), static_cast<std::uint32_t>(line)});
        return 0;
      },
      ignore, &frames);
  if (frames.empty()) frames.emplace_back();
  if (frames.back().function.empty()) {
    backtrace_syminfo(
        state, address,
        [](void* frame, std::uintptr_t /*pc*/, const char* name, std::uintptr_t /*start*/,
           std::uintptr_t /*size*/) {
          static_cast<StackFrame*>(frame)->function = text_or_empty(name);
        },
        ignore, &frames.back());
  }
  return frames;
}

// Its lines read:   File "train.py", line 12 in step
Stack parse_traceback(std::string_view text) {
  constexpr std::string_view kFile = "  File \"";
  constexpr std::string_view kLine = "\", line ";
  constexpr std::string_view kIn = " in ";
  Stack stack;
  for (const std::string_view row : split(text, '\n')) {
    const std::size_t line_at = row.rfind(kLine);
    const std::size_t name_at = row.find(kIn, line_at);
    if (!row.starts_with(kFile) || name_at == std::string_view::npos) continue;
    const std::size_t number_at = line_at + kLine.size();
    stack.push_back(
        {.function = std::string(row.substr(name_at + kIn.size())),
         .file = std::string(row.substr(kFile.size(), line_at - kFile.size())),
         .line =
             parse_number<std::uint32_t>(row.substr(number_at, name_at - number_at)).value_or(0)});
  }
  return stack;
}

}  // namespace

ReturnAddresses capture_stack() {
  ReturnAddresses addresses(kDeepest);
  addresses.resize(static_cast<std::size_t>(backtrace(addresses.data(), kDeepest)));
  return addresses;
}

Stack describe_stack(const ReturnAddresses& addresses) {
  Stack stack;
  for (void* address : addresses) {
    // The call is before the place that it returns to, which may be on the next line.
    for (StackFrame& frame : frames_at(static_cast<const char*>(address) - 1)) {
      frame.module = library_containing(address);
      stack.push_back(std::move(frame));
    }
  }
  return stack;
}

// Through what faulthandler uses, which is safe even in a signal handler.
Stack python_stack() {
  auto* const this_thread =
      reinterpret_cast<void* (*)()>(dlsym(RTLD_DEFAULT, "PyGILState_GetThisThreadState"));
  auto* const dump =
      reinterpret_cast<void (*)(int, void*)>(dlsym(RTLD_DEFAULT, "_Py_DumpTraceback"));
  void* thread = this_thread != nullptr && dump != nullptr ? this_thread() : nullptr;
  if (thread == nullptr) return {};
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::tmpfile(), std::fclose);
  if (!file) return {};
  dump(fileno(file.get()), thread);
  if (std::fseek(file.get(), 0, SEEK_SET) != 0) return {};
  std::string text(std::size_t{1} << 17, '\0');
  text.resize(std::fread(text.data(), 1, text.size(), file.get()));
  return parse_traceback(text);
}

}  // namespace warptrace
