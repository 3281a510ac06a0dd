#include "symbols/native/linux/module_map.h"

#include <algorithm>
#include <map>

#include "base/text.h"
#include "symbols/elf_format.h"

namespace warptrace {
namespace {

Address leading_hexadecimal(std::string_view text) {
  Address value = 0;
  std::from_chars(text.data(), text.data() + text.size(), value, 16);
  return value;
}

std::vector<elf::SegmentHeader> loaded_segments(const Memory& memory, Address file_start) {
  const auto header = memory.value<elf::FileHeader>(file_start);
  if (std::string_view(header.magic.data(), header.magic.size()) != "\177ELF" ||
      header.word_size != elf::k64Bit)
    return {};
  std::vector<elf::SegmentHeader> segments(header.segment_count);
  Address next = file_start + header.segments_offset;
  for (elf::SegmentHeader& segment : segments) {
    segment = memory.value<elf::SegmentHeader>(next);
    next += sizeof segment;
  }
  return segments;
}

// `offset` is where in its file the code starts.
void place_module(ModuleMap::Code& code, std::uint64_t offset,
                  const std::vector<elf::SegmentHeader>& segments) {
  code.base = code.start - offset;
  const auto mapped = std::ranges::find_if(segments, [&](const elf::SegmentHeader& segment) {
    return segment.is_code() && offset < segment.offset + segment.file_size;
  });
  if (mapped == segments.end()) return;
  code.base -= mapped->address - mapped->offset;
  const auto tables =
      std::ranges::find(segments, elf::SegmentHeader::kEhFrameHeader, &elf::SegmentHeader::type);
  if (tables != segments.end()) code.eh_frame_header = code.base + tables->address;
}

}  // namespace

ModuleMap::ModuleMap(std::string_view maps, const Memory& memory) {
  std::map<std::string_view, Address> file_starts;
  for (const std::string_view row : split(maps, '\n')) {
    // The range, rights, offset, device, inode, and a path that may hold blanks.
    const std::vector<std::string_view> fields = split(row, ' ');
    if (fields.size() < 5) continue;
    const std::string_view path =
        fields.size() > 5 ? row.substr(static_cast<std::size_t>(fields[5].data() - row.data()))
                          : "";
    const Address start = leading_hexadecimal(fields[0]);
    const std::uint64_t offset = leading_hexadecimal(fields[2]);
    if (offset == 0) file_starts[path] = start;
    if (!contains(fields[1], "x")) continue;
    Code code{start, leading_hexadecimal(row.substr(row.find('-') + 1)), std::string(path)};
    if (!path.empty()) place_module(code, offset, loaded_segments(memory, file_starts[path]));
    code_.push_back(std::move(code));
  }
}

const ModuleMap::Code* ModuleMap::find(Address instruction) const {
  const auto code = std::ranges::upper_bound(code_, instruction, {}, &Code::end);
  return code != code_.end() && code->start <= instruction ? &*code : nullptr;
}

}  // namespace warptrace
