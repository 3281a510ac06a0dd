#include "symbols/device_code.h"

#include "symbols/elf_file.h"

namespace warptrace {

// The section is a row of containers, each a header and then entries of a header and code.
DeviceCode device_code_of(const std::string& program) try {
  constexpr std::uint32_t kContainerMagic = 0xba55ed50;
  constexpr std::uint64_t kDebugFlag = 2;
  File file(program, File::Mode::kRead);
  const ElfFile elf(file);
  const ElfFile::Section* section = elf.find(".nv_fatbin");
  if (section == nullptr) return DeviceCode::kUnseen;
  const std::uint64_t end = section->offset + section->size;
  for (std::uint64_t at = section->offset; at + 48 <= end;) {
    const std::string header = elf.read(at, 48);
    std::uint64_t length = 8;  // of padding
    if (number_at<std::uint32_t>(header, 0) == kContainerMagic) {
      length = number_at<std::uint16_t>(header, 6);
    } else if (number_at<std::uint64_t>(header, 0) != 0) {
      if ((number_at<std::uint64_t>(header, 40) & kDebugFlag) != 0) return DeviceCode::kDebuggable;
      length = number_at<std::uint32_t>(header, 4) + number_at<std::uint64_t>(header, 8);
    }
    if (length == 0 || length > end - at) return DeviceCode::kUnseen;
    at += length;
  }
  return DeviceCode::kOptimised;
} catch (const Error&) {
  return DeviceCode::kUnseen;
}

}  // namespace warptrace
