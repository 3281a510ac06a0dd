#include "cli/monitor/windows_smi.h"

#include <mutex>
#include <utility>

#include "base/error.h"
#include "base/paths.h"
#include "base/screen.h"
#include "base/text.h"
#include "base/whole_files.h"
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
  std::mutex mutex;
  std::vector<SampleRound> rounds;
  std::string driver;
  std::string last_words;
  bool has_ended = false;

  using ReadingSink::add;
  void add(const smi::Reading& reading) override {
    rounds.push_back({{{reading.index.value_or(0), reading.name, reading.uuid}, reading.values}});
    rounds.back().front().sample.time = clock.now();
  }
  void set_driver(std::string_view version) override { driver = version; }

  void read(const std::string& command) {
    smi::CsvParser parser(*this, "");
    read_lines_of(command, [&](std::string_view line) {
      const std::lock_guard lock(mutex);
      if (!trim(line).empty() && !parser.take({trim(line), line.ends_with('\n')}, {}))
        last_words = trim(line);
    });
    const std::lock_guard lock(mutex);
    has_ended = true;
  }
};

class WindowsSmi : public SampleSource {
 public:
  WindowsSmi(const std::string& program, const SamplerSettings& settings) {
    inbox_->clock = settings.clock;
    const std::string command =
        concat("exec ", shell_join({program}), " --query-gpu=", kQuery,
               " --format=csv --loop-ms=", std::max<Time>(settings.interval / kMillisecond, 1),
               " </dev/null 2>&1");
    start_background_thread("nvidia-smi", [inbox = inbox_, command] { inbox->read(command); });
  }

  std::string driver_version() const override {
    const std::lock_guard lock(inbox_->mutex);
    return inbox_->driver;
  }

  std::vector<SampleRound> take() override {
    const std::lock_guard lock(inbox_->mutex);
    if (inbox_->has_ended && inbox_->rounds.empty())
      throw Error("nvidia-smi.exe has ended: " + inbox_->last_words,
                  "Check the driver in Windows.");
    return std::exchange(inbox_->rounds, {});
  }

 private:
  std::shared_ptr<Inbox> inbox_ = std::make_shared<Inbox>();
};

}  // namespace

std::unique_ptr<SampleSource> sample_through_windows(const SamplerSettings& settings) {
  if (environment("WSL_DISTRO_NAME").empty() && !path_exists("/dev/dxg")) return nullptr;
  std::vector<std::string> folders = environment_paths("PATH");
  folders.emplace_back("/mnt/c/Windows/System32");
  for (const std::string& folder : folders) {
    if (const std::string path = folder + "/nvidia-smi.exe"; is_regular_file(path))
      return std::make_unique<WindowsSmi>(path, settings);
  }
  return nullptr;
}

}  // namespace warptrace
