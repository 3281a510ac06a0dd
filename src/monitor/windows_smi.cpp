#include "monitor/windows_smi.h"

#include <mutex>
#include <utility>

#include "base/error.h"
#include "base/paths.h"
#include "base/text.h"
#include "formats/smi/csv_parser.h"

namespace warptrace {
namespace {

constexpr const char* kQuery =
    "index,uuid,name,driver_version,utilization.gpu,utilization.memory,memory.used,memory.total,"
    "temperature.gpu,power.draw,power.limit,clocks.sm,clocks.mem,fan.speed,"
    "clocks_throttle_reasons.active";

// Each row is a round of its own, timed by its arrival.
struct Inbox : smi::ReadingSink {
  TraceClock clock;
  std::unique_ptr<RunningProgram> program;
  std::mutex mutex;
  std::vector<SampleRound> rounds;
  std::string driver;
  std::string stderr_tail;
  bool has_ended = false;

  using ReadingSink::add;
  void add(const smi::Reading& reading) override {
    rounds.push_back({{{reading.index.value_or(0), reading.name, reading.uuid}, reading.values}});
    rounds.back().front().sample.time = clock.now();
  }
  void set_driver(std::string_view version) override { driver = version; }

  void read() {
    smi::CsvParser parser(*this, "");
    std::string unread;
    while (const std::optional<std::string> bytes = program->read(OutputPipe::kStdout, kForever)) {
      const std::lock_guard lock(mutex);
      unread += *bytes;
      for (std::size_t end = 0; (end = unread.find('\n')) != std::string::npos;
           unread.erase(0, end + 1)) {
        const std::string_view line = trim(std::string_view(unread).substr(0, end));
        if (!line.empty() && !parser.take({line, true}, {})) stderr_tail = line;
      }
    }
    const std::lock_guard lock(mutex);
    has_ended = true;
  }
};

class WindowsSmi : public SampleSource {
 public:
  WindowsSmi(Machine& machine, const std::string& program, const SamplerSettings& settings) {
    inbox_->clock = settings.clock;
    inbox_->program = machine.start(
        {.words = {program, concat("--query-gpu=", kQuery), "--format=csv",
                   concat("--loop-ms=", std::max<Time>(settings.interval / kMillisecond, 1))}},
        {.error = Streams::Kind::kWithOutput});
    start_background_thread("nvidia-smi", [inbox = inbox_] { inbox->read(); });
  }
  WindowsSmi(const WindowsSmi&) = delete;
  WindowsSmi& operator=(const WindowsSmi&) = delete;
  ~WindowsSmi() override { inbox_->program->signal(Signal::kTerminate, Reach::kJob); }

  std::string driver_version() const override {
    const std::lock_guard lock(inbox_->mutex);
    return inbox_->driver;
  }

  std::vector<SampleRound> take() override {
    const std::lock_guard lock(inbox_->mutex);
    if (inbox_->has_ended && inbox_->rounds.empty())
      throw Error("nvidia-smi.exe has ended: " + inbox_->stderr_tail,
                  "Check the driver in Windows.");
    return std::exchange(inbox_->rounds, {});
  }

 private:
  std::shared_ptr<Inbox> inbox_ = std::make_shared<Inbox>();
};

}  // namespace

std::unique_ptr<SampleSource> sample_through_windows(Machine& machine,
                                                     const SamplerSettings& settings) {
  const bool is_wsl = machine.is_remote()
                          ? contains(machine.about().os_description, "microsoft")
                          : !environment("WSL_DISTRO_NAME").empty() || path_exists("/dev/dxg");
  if (!is_wsl) return nullptr;
  for (const char* program : {"nvidia-smi.exe", "/mnt/c/Windows/System32/nvidia-smi.exe"}) {
    try {
      return std::make_unique<WindowsSmi>(machine, program, settings);
    } catch (const Error&) {
      continue;
    }
  }
  return nullptr;
}

}  // namespace warptrace
