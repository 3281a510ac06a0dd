#include "target/stacks/python_sampler.h"

#include <algorithm>
#include <atomic>
#include <ctime>
#include <optional>
#include <random>

#include "base/text.h"
#include "target/stacks/linux/proc_files.h"
#include "target/stacks/linux/python_process.h"
#include "target/stacks/sample_log.h"
#include "trace/stacks/python_frames.h"

namespace warptrace {

struct PythonSampler::Shared {
  explicit Shared(CaptureSettings its_settings) : settings(std::move(its_settings)) {}

  const CaptureSettings settings;
  SampleLog log;
  std::atomic<bool> stops = false;
  std::atomic<bool> is_paused = false;
  std::mutex mutex;
  std::vector<std::uint32_t> traced;
};

namespace {

constexpr Time kShortestPeriod = 4 * kMillisecond;
constexpr Time kScanPeriod = 50 * kMillisecond;
constexpr Time kLongestSearchPause = 5 * kSecond;
// Processes without CUDA are workers, or are still importing: for those, totals are enough.
constexpr Time kRoundsBetweenOthers = 5;
// The period grows so that sampling takes no more than this share of one core.
constexpr Time kPeriodsInACost = 20;

Time own_cpu_time() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return time.tv_sec * kSecond + time.tv_nsec;
}

struct Descendant {
  Descendant(std::uint32_t pid, std::uint32_t its_parent) : parent(its_parent), memory(pid) {}

  std::uint32_t parent;
  RemoteMemory memory;
  std::optional<PythonProcess> python;
  std::string program;
  Time next_search = 0;
  Time search_pause = 0;
};

class SamplingLoop {
 public:
  explicit SamplingLoop(PythonSampler::Shared& shared)
      : shared_(shared), clock_(shared.settings.clock) {}

  void run() {
    const CaptureSettings& settings = shared_.settings;
    std::minstd_rand random;
    Time cost = 0;  // of a round, smoothed
    for (Time round = 0; !shared_.stops; ++round) {
      while (shared_.is_paused && !shared_.stops) sleep_for(kScanPeriod);
      const Time period = std::max(kShortestPeriod, cost * kPeriodsInACost);
      const Time since_start = clock_.now() - settings.delay;
      if (since_start >= settings.duration && settings.range.empty()) return;
      const Time began = own_cpu_time();
      if (since_start >= 0) take_round(round, period);
      cost += (std::min(own_cpu_time() - began, period) - cost) / 32;
      // At uneven times, or a loop with our period would always be seen at the same line.
      sleep_for(std::uniform_int_distribution(period / 2, period * 3 / 2)(random));
    }
  }

 private:
  void take_round(Time round, Time period) {
    if (clock_.now() >= next_scan_) scan();
    std::unique_lock lock(shared_.mutex);
    const std::vector<std::uint32_t> traced = shared_.traced;
    lock.unlock();
    for (auto& [pid, process] : processes_) {
      const Time rounds = std::ranges::count(traced, pid) > 0 ? 1 : kRoundsBetweenOthers;
      if (!process.python || (round + pid) % rounds != 0) continue;
      shared_.log.add(pid, process.parent, process.python->look(clock_), rounds * period);
      if (!process.python->is_there()) process.python.reset();
    }
  }

  void scan() {
    const Descendants::ParentByPid found = descendants_.scan();
    std::erase_if(processes_, [&](const auto& known) { return !found.contains(known.first); });
    for (const auto& [pid, parent] : found) {
      Descendant& process = processes_.try_emplace(pid, pid, parent).first->second;
      if (!process.python) search(pid, process);
    }
    next_scan_ = clock_.now() + kScanPeriod;
  }

  // A shell becomes Python by exec, and another program may load it at any time.
  void search(std::uint32_t pid, Descendant& process) {
    const std::string program = read_proc_link(concat("/proc/", pid, "/exe"));
    if (std::exchange(process.program, program) != program)
      process.next_search = process.search_pause = 0;
    if (clock_.now() < process.next_search) return;
    process.search_pause =
        std::min(2 * process.search_pause + kScanPeriod / 2, kLongestSearchPause);
    process.next_search = clock_.now() + process.search_pause;
    process.memory.forget();
    try {
      if (const auto python = finder_.find(pid, Memory(process.memory))) {
        process.python.emplace(pid, *python, process.memory);
        process.search_pause = 0;
      }
    } catch (const Error& error) {
      shared_.log.add_notice(kNoStacksNotice, no_python_stacks(error));
    }
    const bool is_hidden =
        program.empty() && process_is_alive(pid) && process_name(pid).starts_with("python");
    if (process.memory.is_forbidden() || (is_hidden && process.search_pause > kSecond)) {
      shared_.log.add_notice(
          "no-stack-samples",
          "This system does not let warptrace read the program's memory, so what Python does "
          "between CUDA calls is unknown. Set kernel.yama.ptrace_scope to 1 or 0, or give the "
          "container --cap-add SYS_PTRACE.");
    }
  }

  PythonSampler::Shared& shared_;
  const TraceClock& clock_;
  Descendants descendants_;
  PythonFinder finder_;
  std::map<std::uint32_t, Descendant> processes_;
  Time next_scan_ = 0;
};

}  // namespace

// Nobody waits for the thread, since reading a process that is stuck in a driver can block.
PythonSampler::PythonSampler(const CaptureSettings& settings)
    : shared_(std::make_shared<Shared>(settings)) {
  start_background_thread("stack sampler", [shared = shared_] { SamplingLoop(*shared).run(); });
}

PythonSampler::~PythonSampler() { shared_->stops = true; }

void PythonSampler::set_traced(const std::vector<std::uint32_t>& pids) {
  const std::lock_guard lock(shared_->mutex);
  shared_->traced = pids;
}

void PythonSampler::set_paused(bool is_paused) { shared_->is_paused = is_paused; }

void PythonSampler::drain(BatchBuilder& builder) { shared_->log.drain(builder); }

}  // namespace warptrace
