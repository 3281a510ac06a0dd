#include "symbols/python/reader.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <array>

#include "base/hash_factor.h"
#include "base/unicode.h"
#include "symbols/python/line_numbers.h"

namespace warptrace::python {
namespace {

constexpr std::uint64_t kLongestName = 4096;
constexpr std::uint64_t kLongestLineTable = 16 << 20;
constexpr std::uint8_t kFirstInternalOwner = 3;  // such frames only mark where C called Python
constexpr Address kPointerTags = 3;

// Python keeps the bytes of a file name that are not valid text as these surrogates.
void append_character(std::string& text, char32_t character) {
  if (character >= 0xDC80 && character <= 0xDCFF) {
    text += static_cast<char>(character & 0xFF);
  } else {
    append_utf8(text, character);
  }
}

}  // namespace

std::uint64_t Code::hash() const {
  auto sum = static_cast<std::uint64_t>(first_line);
  for (const std::string* part : {&file, &function, &line_table})
    sum = XXH3_64bits_withSeed(part->data(), part->size(), sum);
  return sum;
}

Reader::End Reader::walk(Address frame, Address stop, std::vector<RawFrame>& frames) const {
  const Layout& at = layout();
  for (std::size_t seen = 0; frame != 0 && frame != stop; ++seen) {
    if (frames.size() == kMaxDepth || seen > 4 * kMaxDepth) return End::kTooDeep;
    if (at.frame.owner == kAbsent ||
        memory_.value<std::uint8_t>(frame + at.frame.owner) < kFirstInternalOwner) {
      const Address code = memory_.value(frame + at.frame.code) & ~kPointerTags;
      const Address type = code == 0 ? 0 : memory_.value(code + at.object.type);
      // From 3.13 on, a frame may run something other than a code object.
      if (type == runtime_.code_type) {
        frames.push_back({frame, code, offset_in(frame, code)});
      } else if (type == 0 || at.minor < 13) {
        return End::kTorn;
      }
    }
    if (!memory_.read(frame + at.frame.previous, &frame, sizeof frame)) return End::kTorn;
  }
  return frame == stop ? End::kAtStop : End::kAtRoot;
}

Reader::StackOutline Reader::outline_own_stack(Address frame) const {
  const Layout& at = layout();
  if (at.code.version == kAbsent || at.frame.owner == kAbsent) return {};
  const Memory own;  // which the compiler can see through
  StackOutline outline;
  for (std::size_t seen = 0; frame != 0; frame = own.value(frame + at.frame.previous)) {
    if (++seen > kMaxDepth) return {};
    if (own.value<std::uint8_t>(frame + at.frame.owner) >= kFirstInternalOwner) continue;
    const Address code = own.value(frame + at.frame.code) & ~kPointerTags;
    if (code == 0 || own.value(code + at.object.type) != runtime_.code_type) return {};
    const std::uint64_t version = own.value<std::uint32_t>(code + at.code.version);
    if (version == 0) return {};
    if (outline.fingerprint == 0) outline.offset = offset_in(frame, code);
    outline.fingerprint = mixed(mixed(outline.fingerprint, code + version * kHashFactor),
                                own.value(frame + at.frame.instruction));
  }
  return outline;
}

std::int32_t Reader::offset_in(Address frame, Address code) const {
  const Layout& at = layout();
  if (at.code.bytecode == kAbsent) {
    const auto last = memory_.value<std::uint32_t>(frame + at.frame.instruction);
    return static_cast<std::int32_t>(at.minor == 9 ? last : 2 * last);
  }
  Address bytecode = code + at.code.bytecode;
  if (at.code.copies != kAbsent) {
    // They follow their count, and the first is the code object's own.
    const Address copy = memory_.value<std::uint32_t>(frame + at.frame.bytecode_copy);
    if (copy != 0) bytecode = memory_.value(memory_.value(code + at.code.copies) + 8 * (1 + copy));
  }
  return static_cast<std::int32_t>(memory_.value(frame + at.frame.instruction) - bytecode);
}

std::uint64_t Reader::outline_of(Address code) const {
  const auto& at = layout().code;
  const std::array<std::uint64_t, 5> parts = {
      memory_.value(code + at.file), memory_.value(code + at.name),
      memory_.value(code + at.line_table), memory_.value<std::uint32_t>(code + at.first_line),
      version_of(code)};
  return XXH3_64bits(parts.data(), sizeof parts);
}

bool Reader::read_code(Address code, Code& copy) const {
  const auto& at = layout().code;
  copy.first_line = memory_.value<std::int32_t>(code + at.first_line);
  return read_text(memory_.value(code + at.file), copy.file) &&
         read_text(memory_.value(code + at.name), copy.function) &&
         read_bytes(memory_.value(code + at.line_table), copy.line_table);
}

bool Reader::read_bytes(Address object, std::string& bytes) const {
  std::uint64_t size = 0;
  if (object == 0 || !memory_.read(object + layout().object.length, &size, sizeof size) ||
      size > kLongestLineTable)
    return false;
  bytes.resize(size);
  return memory_.read(object + layout().object.bytes, bytes.data(), size);
}

bool Reader::read_text(Address object, std::string& text) const {
  const auto& at = layout().object;
  std::uint64_t length = 0;
  if (object == 0 || !memory_.read(object + at.length, &length, sizeof length)) return false;
  const std::uint32_t state =
      memory_.value<std::uint32_t>(object + at.text_state) >> at.text_kind_bit;
  const std::uint32_t width = state & 7;
  const bool is_inline = (state & 8) != 0;
  const bool is_ascii = (state & 16) != 0;
  text.clear();
  if (!is_inline || length > kLongestName) return true;  // a subclass of str; the name is unknown
  if (is_ascii) {
    text.resize(length);
    return memory_.read(object + at.ascii_text, text.data(), length);
  }
  if (width != 1 && width != 2 && width != 4) return false;
  for (std::uint64_t index = 0; index < length; ++index) {
    char32_t character = 0;
    if (!memory_.read(object + at.other_text + index * width, &character, width)) return false;
    append_character(text, character);
  }
  return true;
}

std::optional<StackFrame> Reader::describe(const Code& code, std::int32_t offset) const {
  const std::uint32_t line = line_at(layout().minor, code.line_table, code.first_line, offset);
  if ((line == 0 && code.file == code.function) || code.file == "<shim>") return std::nullopt;
  return StackFrame{.function = code.function, .file = code.file, .line = line};
}

}  // namespace warptrace::python
