#include "symbols/python/layout.h"

#include <array>
#include <string_view>

#include "base/error.h"
#include "base/platform.h"
#include "base/system.h"
#include "base/text.h"

namespace warptrace::python {
namespace {

constexpr std::uint32_t kOldestMinor = 9;
constexpr std::uint32_t kFirstSelfDescribing = 13;

// These lie behind mutexes, whose size differs between platforms.
constexpr std::uint32_t on_linux(std::uint32_t x86_64, std::uint32_t aarch64) {
  if (kWindows) return kAbsent;
  return kAarch64 ? aarch64 : x86_64;
}

constexpr Layout layout_of_3_9_or_10(std::uint32_t minor) {
  return {.minor = minor,
          .runtime = {.first_interpreter = 32, .gil_holder = on_linux(568, 584)},
          .interpreter = {.first_thread = 8, .is_collecting = on_linux(816, 816)},
          .thread = {.frame = 24, .pthread = 176},
          .frame = {.previous = 24, .code = 32, .instruction = minor == 9 ? 104U : 96U},
          .code = {.file = 104, .name = 112, .first_line = 40, .line_table = 120},
          .object = {.ascii_text = 48, .other_text = 72}};
}

constexpr std::array kFixedLayouts = {
    layout_of_3_9_or_10(9), layout_of_3_9_or_10(10),
    Layout{.minor = 11,
           .runtime = {.first_interpreter = 40, .gil_holder = on_linux(576, 592)},
           .interpreter = {.first_thread = 16, .is_collecting = on_linux(848, 848)},
           .thread = {.frame = 56, .frame_in_cframe = 8, .tid = 160},
           .frame = {.previous = 48, .code = 32, .instruction = 56},
           .code = {.file = 112, .name = 120, .first_line = 72, .line_table = 136, .bytecode = 184},
           .object = {.ascii_text = 48, .other_text = 72}},
    Layout{.minor = 12,
           .runtime = {.first_interpreter = 40},
           .interpreter = {.first_thread = 72,
                           .is_collecting = on_linux(312, 312),
                           .gil_holder = on_linux(1048, 1048)},
           .thread = {.frame = 56, .frame_in_cframe = 0, .tid = 144},
           .frame = {.previous = 8, .code = 0, .instruction = 56, .owner = 70},
           .code = {.file = 112,
                    .name = 120,
                    .first_line = 68,
                    .line_table = 136,
                    .bytecode = 192,
                    .version = 92},
           .object = {.ascii_text = 40, .other_text = 56}}};

// From 3.13 on, _PyRuntime starts with a table of offsets (_Py_DebugOffsets). The table's own
// layout changes with each minor version: this says where its groups of entries start.
struct OffsetTable {
  std::uint32_t gc_of_interpreter, gil_holder, thread, tid, frame, code, object, bytes, text, gc;
};
constexpr std::array<OffsetTable, 3> kOffsetTables = {{
    {80, 144, 168, 200, 232, 280, 360, 520, 544, 576},
    {88, 152, 192, 224, 256, 320, 408, 600, 624, 656},
    {88, 152, 192, 248, 320, 384, 472, 696, 720, 760},
}};
constexpr std::uint32_t kNewestMinor = kFirstSelfDescribing + kOffsetTables.size() - 1;

[[noreturn]] void refuse(const std::string& what) {
  throw Error(
      concat(what, " is not known to this warptrace"),
      concat("It reads releases of CPython from 3.", kOldestMinor, " to 3.", kNewestMinor, "."));
}

Layout described_layout(std::uint32_t minor, Address runtime, const Memory& memory) {
  const OffsetTable& table = kOffsetTables[minor - kFirstSelfDescribing];
  std::array<std::uint64_t, 96> words{};
  if (!memory.read(runtime, words.data(), table.gc + 8) ||
      std::string_view(reinterpret_cast<const char*>(words.data()), 8) != "xdebugpy")
    refuse(concat("this build of Python 3.", minor));
  const auto at = [&](std::uint32_t place) { return static_cast<std::uint32_t>(words[place / 8]); };
  const bool is_free_threaded = at(16) != 0;
  const bool has_copies = is_free_threaded && minor >= 14;
  return {
      .minor = minor,
      .runtime = {.first_interpreter = at(40)},
      .interpreter = {.first_thread = at(72),
                      .is_collecting = at(table.gc_of_interpreter) + at(table.gc),
                      .gil_holder = is_free_threaded ? kAbsent : at(table.gil_holder)},
      .thread = {.next = at(table.thread), .frame = at(table.thread + 16), .tid = at(table.tid)},
      .frame = {.previous = at(table.frame),
                .code = at(table.frame + 8),
                .instruction = at(table.frame + 16),
                .owner = at(table.frame + 32),
                .bytecode_copy = has_copies ? at(table.frame + 48) : kAbsent},
      .code = {.file = at(table.code),
               .name = at(table.code + 8),
               .first_line = at(table.code + 32),
               .line_table = at(table.code + 24),
               .bytecode = at(table.code + 64),
               .version = at(table.code + 32) + 24,  // the table leaves it out
               .copies = has_copies ? at(table.code + 72) : kAbsent},
      .object = {.type = at(table.object),
                 .length = at(table.bytes),
                 .bytes = at(table.bytes + 8),
                 .text_state = at(table.text),
                 .text_kind_bit = has_copies ? 8U : 2U,
                 .ascii_text = at(table.text + 16),
                 .other_text = at(table.text + 16) + 16}};
}

// As PY_VERSION_HEX. Before 3.11 only the functions that each release added tell.
std::uint32_t version_of(const FindSymbol& find, const Memory& memory) {
  if (const Address version = find("Py_Version")) return memory.value<std::uint32_t>(version);
  if (find("Py_NewRef") != 0) return 0x030A00F0;
  return find("PyCMethod_New") != 0 ? 0x030900F0 : 0;
}

}  // namespace

std::optional<Runtime> find_runtime(const FindSymbol& find, const Memory& memory) {
  Runtime runtime{.state = find("_PyRuntime"), .code_type = find("PyCode_Type")};
  if (runtime.state == 0 || runtime.code_type == 0) return std::nullopt;
  const std::uint32_t version = version_of(find, memory);
  const std::uint32_t minor = version >> 16 & 0xFF;
  if (version == 0) refuse(concat("a Python older than 3.", kOldestMinor));
  if (version >> 24 != 3 || minor < kOldestMinor || minor > kNewestMinor)
    refuse(concat("Python ", version >> 24, ".", minor));
  // Layouts are frozen with the first release candidate.
  if ((version & 0xF0) < 0xC0) refuse(concat("this preview of Python 3.", minor));
  if (minor >= kFirstSelfDescribing) {
    runtime.layout = described_layout(minor, runtime.state, memory);
    return runtime;
  }
  // Such a build has two more pointers in every object.
  if (find("_Py_ForgetReference") != 0) refuse("a Python built with --with-trace-refs");
  runtime.layout = kFixedLayouts[minor - kOldestMinor];
  return runtime;
}

}  // namespace warptrace::python
