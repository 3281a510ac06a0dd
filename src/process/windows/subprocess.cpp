#include "process/subprocess.h"

#include <algorithm>
#include <atomic>

#include "base/error.h"
#include "base/system.h"
#include "base/text.h"
#include "process/windows/console_events.h"
#include "process/windows/spawn.h"
#include "process/windows/standard_handles.h"

namespace warptrace {
namespace {

using Kind = Streams::Kind;

constexpr DWORD kPipeSize = 64 << 10;

Error pipe_failure() { return Error("cannot open a pipe: " + last_error().message()); }

// Anonymous pipes cannot be waited for with a time limit, so our end is that of a named one. It has
// one instance, which we connect to at once.
Handle make_outlet(Handle& theirs) {
  static std::atomic<unsigned> count = 0;
  const std::wstring name =
      to_wide(concat(R"(\\.\pipe\warptrace-)", process_id(), "-", wall_time(), "-", ++count));
  Handle ours(CreateNamedPipeW(
      name.c_str(), PIPE_ACCESS_INBOUND | FILE_FLAG_OVERLAPPED | FILE_FLAG_FIRST_PIPE_INSTANCE,
      PIPE_REJECT_REMOTE_CLIENTS, 1, kPipeSize, kPipeSize, 0, nullptr));
  if (!ours.is_open()) throw pipe_failure();
  SECURITY_ATTRIBUTES inheritable{sizeof inheritable, nullptr, TRUE};
  theirs = Handle(CreateFileW(name.c_str(), GENERIC_WRITE | FILE_READ_ATTRIBUTES, 0, &inheritable,
                              OPEN_EXISTING, 0, nullptr));
  if (!theirs.is_open()) throw pipe_failure();
  return ours;
}

Handle make_input(Handle& theirs) {
  HANDLE reading = nullptr;
  HANDLE writing = nullptr;
  if (CreatePipe(&reading, &writing, nullptr, kPipeSize) == 0) throw pipe_failure();
  theirs = inheritable_copy(Handle(reading).get());
  return Handle(writing);
}

// Returns our end, if there is one.
Handle connect(DWORD stream, Kind kind, Handle& theirs) {
  if (kind == Kind::kOurs) {
    theirs = inheritable_copy(standard_handle(stream));
  } else if (kind == Kind::kNull) {
    const Handle nothing(CreateFileW(L"NUL", GENERIC_READ | GENERIC_WRITE,
                                     FILE_SHARE_READ | FILE_SHARE_WRITE, nullptr, OPEN_EXISTING, 0,
                                     nullptr));
    theirs = inheritable_copy(nothing.get());
  } else {
    return stream == STD_INPUT_HANDLE ? make_input(theirs) : make_outlet(theirs);
  }
  return {};
}

// Only a process on a console can press its keys, so we join the child's for a moment.
bool press_key_on_console_of(DWORD pid, DWORD event) {
  const std::lock_guard lock(console_visit);
  const std::array<DWORD, 3> streams = {STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, STD_ERROR_HANDLE};
  std::array<HANDLE, 3> ours{};
  std::ranges::transform(streams, ours.begin(), GetStdHandle);
  FreeConsole();
  bool was_pressed = AttachConsole(pid) != 0;
  if (was_pressed) {
    ignore_keys_for_a_moment();
    was_pressed = GenerateConsoleCtrlEvent(event, 0) != 0;
    sleep_for(100 * kMillisecond);  // leaving resets our handlers, so our own copy must come first
    FreeConsole();
  }
  AttachConsole(ATTACH_PARENT_PROCESS);
  for (std::size_t at = 0; at < streams.size(); ++at) SetStdHandle(streams[at], ours[at]);
  return was_pressed;
}

}  // namespace

struct Subprocess::State {
  Spawned child;
  Job job = Job::kItsOwn;
  Handle input;
  std::array<Handle, kOutputPipes.size()> outlets;
};

Subprocess::Subprocess(const Command& command, const Streams& streams, Job job)
    : state_(std::make_unique<State>()) {
  ChildHandles theirs;
  state_->job = job;
  state_->input = connect(STD_INPUT_HANDLE, streams.input, theirs[0]);
  state_->outlets[0] = connect(STD_OUTPUT_HANDLE, streams.output, theirs[1]);
  if (streams.error == Kind::kWithOutput ||
      (streams.error == Kind::kTerminal && streams.output == Kind::kTerminal)) {
    theirs[2] = inheritable_copy(theirs[1].get());
  } else {
    state_->outlets[1] = connect(STD_ERROR_HANDLE, streams.error, theirs[2]);
  }
  Command full = command;
  if (streams.side_channel) {
    state_->outlets[2] = make_outlet(theirs[3]);
    full.environment.emplace_back(kSideChannelVariable,
                                  concat(reinterpret_cast<std::uintptr_t>(theirs[3].get())));
  }
  DWORD flags = job == Job::kShielded ? CREATE_NEW_PROCESS_GROUP : 0;
  if (job == Job::kItsOwn) {
    flags = CREATE_NO_WINDOW;               // a console of its own, which nobody sees
    SetConsoleCtrlHandler(nullptr, FALSE);  // a service's deafness to Ctrl+C would be inherited
  }
  state_->child = spawn(full, theirs, flags, true);
}

Subprocess::~Subprocess() = default;

std::uint32_t Subprocess::pid() const { return state_->child.pid; }

bool Subprocess::write(std::string_view bytes) { return write_all(state_->input.get(), bytes); }

void Subprocess::close_input() { state_->input.close(); }

std::optional<std::string> Subprocess::read(OutputPipe output, Time timeout) {
  HANDLE pipe = state_->outlets.at(static_cast<std::size_t>(output)).get();
  if (pipe == nullptr) return std::nullopt;
  const bool had_ended = wait(0).has_value();
  const Handle arrival(CreateEventW(nullptr, TRUE, FALSE, nullptr));
  OVERLAPPED request{};
  request.hEvent = arrival.get();
  std::string bytes(kPipeSize, '\0');
  if (ReadFile(pipe, bytes.data(), kPipeSize, nullptr, &request) == 0) {
    if (GetLastError() != ERROR_IO_PENDING) return std::nullopt;
    const std::array<HANDLE, 2> awaited = {arrival.get(), state_->child.process.get()};
    if (WaitForMultipleObjects(2, awaited.data(), FALSE, milliseconds(timeout)) != WAIT_OBJECT_0)
      CancelIoEx(pipe, &request);
  }
  DWORD count = 0;
  if (GetOverlappedResult(pipe, &request, &count, TRUE) == 0 &&
      (had_ended || GetLastError() != ERROR_OPERATION_ABORTED)) {
    return std::nullopt;
  }
  bytes.resize(count);
  return bytes;
}

void Subprocess::stop_reading(OutputPipe output) {
  state_->outlets.at(static_cast<std::size_t>(output)).close();
}

void Subprocess::signal(Signal signal, Reach reach) {
  const Spawned& child = state_->child;
  const bool is_key = signal == Signal::kInterrupt || signal == Signal::kQuit;
  const DWORD event = signal == Signal::kInterrupt ? CTRL_C_EVENT : CTRL_BREAK_EVENT;
  if (is_key && state_->job == Job::kItsOwn && press_key_on_console_of(child.pid, event)) return;
  if (!is_key && signal != Signal::kKill && signal != Signal::kTerminate &&
      signal != Signal::kHangUp) {
    return;
  }
  const UINT code = is_key ? STATUS_CONTROL_C_EXIT : 128 + static_cast<UINT>(signal);
  if (reach == Reach::kJob) TerminateJobObject(child.job.get(), code);
  TerminateProcess(child.process.get(), code);
}

void Subprocess::resize(WindowSize /*window*/) {}

std::optional<ExitStatus> Subprocess::wait(Time timeout) { return state_->child.wait(timeout); }

}  // namespace warptrace
