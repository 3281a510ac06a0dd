#include "process/browser.h"

#include "base/system.h"
#include "base/windows/win32.h"

#include <shellapi.h>

namespace warptrace {

bool is_without_desktop() { return !environment("SSH_CONNECTION").empty(); }

bool open_in_browser(const std::string& url) {
  constexpr std::intptr_t kLastErrorCode = 32;
  return !is_without_desktop() && reinterpret_cast<std::intptr_t>(
                                      ShellExecuteW(nullptr, L"open", to_wide(url).c_str(), nullptr,
                                                    nullptr, SW_SHOWNORMAL)) > kLastErrorCode;
}

}  // namespace warptrace
