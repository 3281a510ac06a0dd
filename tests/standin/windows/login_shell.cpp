// Starts cmd.exe on the command in STANDIN_COMMAND, exactly as Windows's sshd does: in quotes, and
// not escaped. Wine's own command line would escape it.
#include "base/system.h"
#include "base/text.h"
#include "base/windows/win32.h"

int main() {
  using namespace warptrace;
  std::wstring line = to_wide(concat(R"("cmd.exe" /c ")", environment("STANDIN_COMMAND"), "\""));
  STARTUPINFOW startup{.cb = sizeof startup};
  PROCESS_INFORMATION started{};
  DWORD code = 1;
  if (CreateProcessW(nullptr, line.data(), nullptr, nullptr, TRUE, 0, nullptr, nullptr, &startup,
                     &started) != 0) {
    WaitForSingleObject(started.hProcess, INFINITE);
    GetExitCodeProcess(started.hProcess, &code);
  }
  return static_cast<int>(code);
}
