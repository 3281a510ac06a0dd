#include "process/windows/spawn.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/paths.h"
#include "base/text.h"
#include "base/unicode.h"
#include "process/windows_command_line.h"

namespace warptrace {
namespace {

// As Windows wants an environment sorted.
struct IgnoringCase {
  bool operator()(const std::wstring& left, const std::wstring& right) const {
    return CompareStringOrdinal(left.c_str(), -1, right.c_str(), -1, TRUE) == CSTR_LESS_THAN;
  }
};
using Environment = std::map<std::wstring, std::wstring, IgnoringCase>;

Environment merged_environment(const Command& command) {
  Environment merged;
  wchar_t* block = GetEnvironmentStringsW();
  for (const wchar_t* at = block; *at != L'\0';) {
    const std::wstring_view entry = at;
    const std::size_t equals = entry.find(L'=', 1);  // "=C:" is a name
    if (equals != std::wstring_view::npos)
      merged[std::wstring(entry.substr(0, equals))] = entry.substr(equals + 1);
    at += entry.size() + 1;
  }
  FreeEnvironmentStringsW(block);
  for (const auto& [name, value] : command.environment) merged[to_wide(name)] = to_wide(value);
  return merged;
}

std::wstring block_of(const Environment& environment) {
  std::wstring block;
  for (const auto& [name, value] : environment)
    block.append(name).append(L"=").append(value).push_back(L'\0');
  return block;  // its own terminator is the second one
}

bool is_batch_file(const std::string& path) {
  const std::string end = path.substr(path.size() - std::min<std::size_t>(path.size(), 4));
  return _stricmp(end.c_str(), ".bat") == 0 || _stricmp(end.c_str(), ".cmd") == 0;
}

// CreateProcess would search our own folder and PATH, and not the command's.
std::string find_program(const Command& command, const std::string& path_variable) {
  const std::string& name = command.words.front();
  const bool is_absolute = name.find_first_of("/\\") == 0 || name.find(':') == 1;
  const std::string here = command.directory.empty() ? "." : command.directory;
  std::vector<std::string> stems = {is_absolute ? name : concat(here, "/", name)};
  if (!is_absolute && name.find_first_of("/\\") == std::string::npos) {
    for (const std::string_view folder : split(path_variable, ';'))
      stems.push_back(concat(replace_all(std::string(folder), "\"", ""), "/", name));
  }
  for (const std::string& stem : stems) {
    for (const char* ending : {".exe", ".com", ".bat", ".cmd", ""}) {
      const std::wstring path = to_wide(stem + ending);
      if ((GetFileAttributesW(path.c_str()) & FILE_ATTRIBUTE_DIRECTORY) != 0) continue;  // or none
      return to_utf8(read_wide([&](wchar_t* buffer, DWORD size) {
        return GetFullPathNameW(path.c_str(), size, buffer, nullptr);
      }));
    }
  }
  if (is_directory(stems.front()))
    throw Error(concat("cannot run ", name, ": it is a folder"), "Name the program in it.");
  throw Error(concat("cannot run ", name, ": ", kNoSuchProgram), "Check its name and PATH.");
}

// Windows hands a batch file's arguments to cmd.exe, for which no quoting is safe.
void refuse_shell_syntax(const std::vector<std::string>& words) {
  for (const std::string& word : words) {
    if (word.find_first_of("\"%&|<>^!\r\n") == std::string::npos) continue;
    throw Error(concat("cannot run ", words.front(),
                       ": it is a batch file, and cmd.exe would act on '", word, "'"),
                "Run the program itself, or pass that value with --env.");
  }
}

Error start_failure(const std::string& program) {
  const std::error_code error = last_error();
  const bool is_foreign =
      error.value() == ERROR_BAD_EXE_FORMAT || error.value() == ERROR_EXE_MACHINE_TYPE_MISMATCH;
  if (is_foreign) {
    return Error(concat("cannot run ", program, ": it is not a Windows program"),
                 "Name its interpreter before it, or run a Linux program with --wsl.");
  }
  return Error(concat("cannot run ", program, ": ", error.message()));
}

class HandleList {
 public:
  explicit HandleList(const ChildHandles& handles) {
    for (const Handle& handle : handles) {
      if (handle.is_open()) listed_.push_back(handle.get());
    }
    SIZE_T size = 0;
    InitializeProcThreadAttributeList(nullptr, 1, 0, &size);
    memory_.resize(size);
    InitializeProcThreadAttributeList(get(), 1, 0, &size);
    if (empty()) return;
    UpdateProcThreadAttribute(get(), 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST,
                              static_cast<void*>(listed_.data()), listed_.size() * sizeof(HANDLE),
                              nullptr, nullptr);
  }
  HandleList(const HandleList&) = delete;
  HandleList& operator=(const HandleList&) = delete;
  ~HandleList() { DeleteProcThreadAttributeList(get()); }

  bool empty() const { return listed_.empty(); }
  LPPROC_THREAD_ATTRIBUTE_LIST get() {
    return reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(memory_.data());
  }

 private:
  std::vector<HANDLE> listed_;
  std::vector<char> memory_;
};

Handle make_job(bool kills_on_close) {
  Handle job(CreateJobObjectW(nullptr, nullptr));
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
  limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_BREAKAWAY_OK;
  if (kills_on_close) limits.BasicLimitInformation.LimitFlags |= JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
  SetInformationJobObject(job.get(), JobObjectExtendedLimitInformation, &limits, sizeof limits);
  return job;
}

std::string crash_name(DWORD code) {
  constexpr std::pair<DWORD, const char*> kNames[] = {
      {0x80000003, "STATUS_BREAKPOINT"},          {0xC0000005, "STATUS_ACCESS_VIOLATION"},
      {0xC000001D, "STATUS_ILLEGAL_INSTRUCTION"}, {0xC0000094, "STATUS_INTEGER_DIVIDE_BY_ZERO"},
      {0xC00000FD, "STATUS_STACK_OVERFLOW"},      {0xC0000135, "STATUS_DLL_NOT_FOUND"},
      {0xC000013A, "STATUS_CONTROL_C_EXIT"},      {0xC0000374, "STATUS_HEAP_CORRUPTION"},
      {0xC0000409, "STATUS_STACK_BUFFER_OVERRUN"}};
  for (const auto& [number, name] : kNames) {
    if (number == code) return name;
  }
  return {};
}

}  // namespace

Spawned spawn(const Command& command, const ChildHandles& handles, DWORD flags,
              bool dies_with_job) {
  if (command.words.empty()) throw Error("there is no program to run");
  if (!command.directory.empty() && !is_directory(command.directory)) {
    throw Error(concat("cannot enter ", command.directory, ": there is no such folder"),
                "Name a folder that exists and that you may enter.");
  }
  const Environment environment = merged_environment(command);
  const auto path = environment.find(L"PATH");
  std::vector<std::string> words = command.words;
  words.front() = find_program(command, path == environment.end() ? "" : to_utf8(path->second));
  if (is_batch_file(words.front())) refuse_shell_syntax(words);

  HandleList inherited(handles);
  STARTUPINFOEXW startup{};
  startup.StartupInfo.cb = sizeof startup;
  startup.StartupInfo.dwFlags = STARTF_USESTDHANDLES;
  startup.StartupInfo.hStdInput = handles[0].get();
  startup.StartupInfo.hStdOutput = handles[1].get();
  startup.StartupInfo.hStdError = handles[2].get();
  startup.lpAttributeList = inherited.get();
  std::wstring line = to_wide(windows_command_line(words));
  std::wstring block = block_of(environment);
  const std::wstring directory = to_wide(replace_all(real_path(command.directory), "/", "\\"));
  PROCESS_INFORMATION started{};
  // Suspended, so that it can have no children before it is in the job.
  flags |= CREATE_SUSPENDED | CREATE_UNICODE_ENVIRONMENT | EXTENDED_STARTUPINFO_PRESENT;
  if (CreateProcessW(to_wide(words.front()).c_str(), line.data(), nullptr, nullptr,
                     inherited.empty() ? FALSE : TRUE, flags, block.data(),
                     command.directory.empty() ? nullptr : directory.c_str(), &startup.StartupInfo,
                     &started) == 0) {
    throw start_failure(command.words.front());
  }
  const Handle thread(started.hThread);
  Spawned spawned{Handle(started.hProcess), make_job(dies_with_job), started.dwProcessId};
  AssignProcessToJobObject(spawned.job.get(), spawned.process.get());
  ResumeThread(thread.get());
  return spawned;
}

std::optional<ExitStatus> Spawned::wait(Time timeout) const {
  DWORD code = 0;
  if (WaitForSingleObject(process.get(), milliseconds(timeout)) == WAIT_TIMEOUT)
    return std::nullopt;
  GetExitCodeProcess(process.get(), &code);
  return ExitStatus{.code = static_cast<int>(code),
                    .signal_name = crash_name(code),
                    .by_ctrl_c = code == STATUS_CONTROL_C_EXIT};
}

// The code alone tells cmd.exe that it was Ctrl+C.
int pass_on(const ExitStatus& status) {
  return status.by_ctrl_c ? static_cast<int>(STATUS_CONTROL_C_EXIT) : status.code;
}

}  // namespace warptrace
