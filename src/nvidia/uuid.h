#pragma once

#include <string>

#include "nvidia/cupti_abi.h"

namespace warptrace {

// As NVML writes it: `text` is "GPU" or "MIG".
inline std::string format_uuid(std::string text, const cupti::Uuid& uuid) {
  for (std::size_t i = 0; i < uuid.size(); ++i) {
    if (i == 0 || i == 4 || i == 6 || i == 8 || i == 10) text += '-';
    text += "0123456789abcdef"[uuid[i] >> 4];
    text += "0123456789abcdef"[uuid[i] & 0xF];
  }
  return text;
}

}  // namespace warptrace
