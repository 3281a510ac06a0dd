#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "remote/machine.h"
#include "target/sampler.h"

namespace warptrace {

struct WatchedMachine {
  std::string label;  // as in SampledGpu::host
  std::string host_name;
  std::string os_description;
  std::string driver;
};

// The readings of all the machines that the monitor watches. One that fails is shown as lost, and
// the others go on.
class Fleet {
 public:
  // Throws Error if any of them gives no readings.
  Fleet(const std::vector<std::unique_ptr<Machine>>& machines, const SamplerSettings& settings);

  const std::vector<WatchedMachine>& machines() const { return machines_; }

  // As SampleSource's. take() throws once the last machine has failed.
  std::vector<SampleRound> take();
  std::vector<SampleRound> finish();

  // For the user, since the last call.
  std::vector<std::string> take_failures() { return std::exchange(failures_, {}); }

 private:
  struct Member {
    std::string label;
    std::unique_ptr<SampleSource> source;  // null once it has failed
    std::map<std::int32_t, SampledGpu> gpus;

    void adopt(std::vector<SampleRound> own, std::vector<SampleRound>& all);
  };

  TraceClock clock_;
  std::vector<WatchedMachine> machines_;
  std::vector<Member> members_;
  std::vector<std::string> failures_;
};

}  // namespace warptrace
