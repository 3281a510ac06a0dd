// A CUDA program for tests, scripted by its arguments: each is a step, with fields split by ":".
//
//   standin-app init launch:spin:1:20ms:3 sync exit:7
//
// "fork", "thread" and "repeat:N" apply to the steps up to the matching "done". The arguments after
// "echo" are no steps, but are printed first.
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <span>
#include <thread>
#include <utility>

#include "base/file.h"
#include "base/library.h"
#include "base/own_process.h"
#include "base/paths.h"
#include "base/text.h"
#include "base/units.h"
#include "nvidia/driver.h"
#include "process/standard_streams.h"
#include "standin/nvtx_client.h"
#include "standin/steps.h"

namespace {

using namespace warptrace;
using standin::call_nvtx;
using standin::Fields;
using standin::say;
using Steps = std::span<const Fields>;

// Threads may outlive main, so nothing that they use is destroyed.
const cuda::Driver& driver() {
  static const cuda::Driver& instance = *new cuda::Driver;
  return instance;
}

int number(const std::string& text) { return std::stoi(text); }

void call(const char* name) {
  reinterpret_cast<int (*)()>(Library(kWindows ? "nvcuda.dll" : "libcuda.so.1").symbol(name))();
}

std::array<cuda::Handle, 5> streams{};  // 0 is the default stream
cuda::DevicePointer memory = 0;
std::vector<std::thread>& threads = *new std::vector<std::thread>;  // they need not be joined
std::uint64_t started_range = 0;

void init(const Fields& /*step*/) {
  driver().check(driver().init(0), "start");
  for (cuda::Handle& stream : std::span(streams).subspan(1))
    driver().create_stream(&stream, cuda::kStreamNonBlocking);
  driver().set_context(nullptr);
}

// launch:NAME:STREAM:TIME[:COUNT]
void launch(const Fields& step) {
  cuda::Handle function = nullptr;
  driver().get_function(&function, nullptr, step[1].c_str());
  Time length = parse_duration(step[3]);
  void* argument = &length;
  for (int left = step.size() > 4 ? number(step[4]) : 1; left > 0; --left) {
    driver().launch(function, 2, 1, 1, 32, 1, 1, 0,
                    streams.at(static_cast<std::size_t>(number(step[2]))), &argument, nullptr);
  }
}

void upload(const Fields& step) {
  const std::vector<char> host(static_cast<std::size_t>(number(step[1])));
  driver().copy_to_device(memory, host.data(), host.size());
}

void push_registered(void* domain, const std::string& name,
                     const nvtx::Payload* payload = nullptr) {
  const nvtx::EventAttributes event{
      .size = sizeof event,
      .payload_type = payload == nullptr ? 0 : nvtx::kExtendedPayload,
      .payload_count = 1,
      .payload = payload,
      .message_type = nvtx::MessageType::kRegistered,
      .message = call_nvtx<void*>(nvtx::Core2::kRegisterStringA, domain, name.c_str())};
  call_nvtx<int>(nvtx::Core2::kRangePushEx, domain, &event);
}

// domain-push:DOMAIN:NAME
void push_in_domain(const Fields& step) {
  push_registered(call_nvtx<void*>(nvtx::Core2::kDomainCreateA, step[1].c_str()), step[2]);
}

struct NcclPayload {
  std::uint64_t communicator = 0;
  std::uint64_t bytes = 0;
  std::int32_t peer_or_rank = 0;
  std::int32_t size = 0;
};

void* nccl_domain() { return call_nvtx<void*>(nvtx::Core2::kDomainCreateA, "NCCL"); }

std::uint64_t register_nccl_schema(std::initializer_list<nvtx::SchemaEntry> entries) {
  const nvtx::Schema schema{.fields = nvtx::kSchemaHasEntries | nvtx::kSchemaHasEntryCount,
                            .entries = entries.begin(),
                            .entry_count = entries.size()};
  return standin::call_nvtx_payloads<std::uint64_t>(nvtx::PayloadCall::kRegisterSchema,
                                                    nccl_domain(), &schema);
}

// nccl-join:COMMUNICATOR:RANK:SIZE
void join_communicator(const Fields& step) {
  static const std::uint64_t schema = register_nccl_schema(
      {{.type = 18, .label = "NCCL communicator ID"},
       {.type = 5, .label = "Rank", .offset = offsetof(NcclPayload, peer_or_rank)},
       {.type = 5, .label = "No. of ranks", .offset = offsetof(NcclPayload, size)}});
  const NcclPayload data{std::stoull(step[1]), 0, number(step[2]), number(step[3])};
  const nvtx::Payload payload{schema, sizeof data, &data};
  push_registered(nccl_domain(), "ncclCommInitRankConfig");
  standin::call_nvtx_payloads<int>(nvtx::PayloadCall::kRangePop, nccl_domain(), &payload,
                                   std::size_t{1});
}

// nccl:FUNCTION[:COMMUNICATOR:BYTES[:PEER]]. Its kernel is a step of its own.
void call_nccl(const Fields& step) {
  static const std::uint64_t schema = register_nccl_schema(
      {{.type = 18, .label = "NCCL communicator ID"},
       {.type = 22, .label = "Message size [bytes]", .offset = offsetof(NcclPayload, bytes)},
       {.type = 5, .label = "Peer rank", .offset = offsetof(NcclPayload, peer_or_rank)}});
  NcclPayload data;
  if (step.size() > 3)
    data = {std::stoull(step[2]), std::stoull(step[3]), step.size() > 4 ? number(step[4]) : -1};
  const nvtx::Payload payload{schema, sizeof data, &data};
  push_registered(nccl_domain(), "nccl" + step[1], step.size() > 3 ? &payload : nullptr);
  call_nvtx<int>(nvtx::Core2::kRangePop, nccl_domain());
}

// payload-pop:DOMAIN, as NCCL ends its ranges.
void pop_with_payload(const Fields& step) {
  auto* domain = call_nvtx<void*>(nvtx::Core2::kDomainCreateA, step[1].c_str());
  standin::call_nvtx_payloads<int>(nvtx::PayloadCall::kRangePop, domain, nullptr, std::size_t{0});
}

void copy_input(const Fields& /*step*/) {
  while (const auto bytes = read_input(kSecond)) write_bytes(OutputPipe::kStdout, *bytes);
}

// A range for each piece of the input, which makes as much to save as a test likes.
void make_ranges_of_input(const Fields& /*step*/) {
  while (const auto bytes = read_input(kSecond)) {
    call_nvtx<int>(nvtx::Core::kRangePushA, bytes->c_str());
    call_nvtx<int>(nvtx::Core::kRangePop);
  }
}

void exit_on_interrupt(const Fields& /*step*/) {
  std::signal(SIGINT, [](int) { _exit(42); });
}

// Spins until that many threads have come, so that they take their next steps at the same moment.
void meet(const Fields& step) {
  static std::atomic<int> arrived = 0;
  const int expected = number(step[1]);
  for (++arrived; arrived < expected;) {
  }
}

const standin::Actions& actions() {
  using nvtx::Core;
  static const standin::Actions& table = *new standin::Actions{
      {"init", init},
      {"meet", meet},
      {"launch", launch},
      {"upload", upload},
      {"cat", copy_input},
      {"ranges-of-input", make_ranges_of_input},
      {"on-interrupt", exit_on_interrupt},
      {"say-variable", [](const Fields& s) { say(environment(s[1].c_str())); }},
      {"say-folder", [](const Fields&) { say(real_path(".")); }},
      {"say-file", [](const Fields& s) { say(read_file(s[1])); }},
      {"domain-push", push_in_domain},
      {"nccl-join", join_communicator},
      {"nccl", call_nccl},
      {"payload-pop", pop_with_payload},
      {"domain-pop",
       [](const Fields& s) {
         call_nvtx<int>(nvtx::Core2::kRangePop,
                        call_nvtx<void*>(nvtx::Core2::kDomainCreateA, s[1].c_str()));
       }},
      {"push", [](const Fields& s) { call_nvtx<int>(Core::kRangePushA, s[1].c_str()); }},
      {"pop", [](const Fields&) { call_nvtx<int>(Core::kRangePop); }},
      {"start",
       [](const Fields& s) {
         started_range = call_nvtx<std::uint64_t>(Core::kRangeStartA, s[1].c_str());
       }},
      {"end", [](const Fields&) { call_nvtx<void>(Core::kRangeEnd, started_range); }},
      {"call", [](const Fields& s) { call(s[1].c_str()); }},
      {"sync", [](const Fields&) { driver().synchronize(); }},
      {"allocate", [](const Fields& s) { driver().allocate(&memory, std::stoull(s[1])); }},
      {"free", [](const Fields&) { driver().free(memory); }},
      {"sleep", [](const Fields& s) { sleep_for(parse_duration(s[1])); }},
      {"say", [](const Fields& s) { say(s[1]); }},
      {"say-pid", [](const Fields&) { say(concat(process_id())); }},
      {"say-time", [](const Fields&) { say(concat(wall_time())); }},
      {"raise",
       [](const Fields& s) { std::signal(number(s[1]), SIG_DFL), std::raise(number(s[1])); }},
      {"exit", [](const Fields& s) { std::exit(number(s[1])); }},
      {"_exit", [](const Fields& s) { _exit(number(s[1])); }},
      {"join",
       [](const Fields&) {
         for (std::thread& thread : std::exchange(threads, {})) thread.join();
       }},
  };
  return table;
}

bool opens_block(const Fields& step) {
  return step[0] == "fork" || step[0] == "thread" || step[0] == "repeat";
}

void run(Steps steps);

void run_block(const Fields& head, Steps body) {
  if (head[0] == "thread") {
    threads.emplace_back(run, body);
  } else if (head[0] == "repeat") {
    for (int left = number(head[1]); left > 0; --left) run(body);
  } else {
    standin::run_in_fork([&] { run(body); });
  }
}

void run(Steps steps) {
  for (std::size_t at = 0; at < steps.size(); ++at) {
    const Fields& step = steps[at];
    if (!opens_block(step)) {
      const auto action = actions().find(step[0]);
      (action != actions().end() ? action->second : standin::system_actions().at(step[0]))(step);
      continue;
    }
    const std::size_t first = at + 1;
    for (int depth = 1; depth > 0;) {
      ++at;
      depth += int{opens_block(steps[at])} - int{steps[at][0] == "done"};
    }
    run_block(step, steps.subspan(first, at - first));
  }
}

}  // namespace

int main(int argc, char** argv) try {
  static std::vector<Fields>& steps = *new std::vector<Fields>;
  bool only_echoes = false;
  for (const std::string& argument : program_arguments(argc, argv)) {
    if (only_echoes) say(concat("[", argument, "]"));
    only_echoes |= argument == "echo";
    if (only_echoes) continue;
    const std::vector<std::string_view> fields = split(argument, ':');
    steps.emplace_back(fields.begin(), fields.end());
  }
  run(steps);
} catch (const std::exception& error) {
  std::fprintf(stderr, "standin-app: %s\n", error.what());
  return 9;
}
