#include "standin/steps.h"

#include "base/error.h"
#include "base/system.h"
#include "base/text.h"
#include "base/windows/win32.h"

namespace standin {
namespace {

using namespace warptrace;

UINT code_in(const Fields& step) { return static_cast<UINT>(std::stoul(step[1], nullptr, 0)); }

// start-child:STEP:STEP..., with "=" in place of the child's own ":". It is not waited for.
void start_child(const Fields& step) {
  const std::string steps = replace_all(join({step.begin() + 1, step.end()}, " "), "=", ":");
  std::wstring line = to_wide(concat("\"", executable_path(), "\" ", steps));
  STARTUPINFOW startup{.cb = sizeof startup};
  PROCESS_INFORMATION started{};
  if (CreateProcessW(nullptr, line.data(), nullptr, nullptr, FALSE, 0, nullptr, nullptr, &startup,
                     &started) == 0) {
    throw Error("cannot start the child: " + last_error().message());
  }
}

}  // namespace

const Actions& system_actions() {
  static const Actions table = {
      {"start-child", start_child},
      {"ExitProcess", [](const Fields& step) { ExitProcess(code_in(step)); }},
      {"TerminateProcess",
       [](const Fields& step) { TerminateProcess(GetCurrentProcess(), code_in(step)); }}};
  return table;
}

void run_in_fork(const std::function<void()>& /*body*/) { throw Error("Windows has no fork"); }

}  // namespace standin
