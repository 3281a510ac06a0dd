#include "monitor/fleet.h"

#include <algorithm>

#include "base/terminal.h"
#include "base/text.h"
#include "monitor/remote_source.h"
#include "monitor/windows_smi.h"

namespace warptrace {
namespace {

std::unique_ptr<SampleSource> open_source(Machine& machine, const SamplerSettings& settings) {
  try {
    if (machine.is_remote()) return sample_remotely(machine, settings);
    auto sampler = std::make_unique<Sampler>(settings);
    sampler->wait_until_started();
    return sampler;
  } catch (const ConnectionLost&) {
    throw;
  } catch (const Error&) {
    std::unique_ptr<SampleSource> other = sample_through_windows(machine, settings);
    if (!other) throw;
    tell_user("NVML does not work in this WSL, so the readings come from Windows's nvidia-smi.exe");
    return other;
  }
}

}  // namespace

Fleet::Fleet(const std::vector<std::unique_ptr<Machine>>& machines, const SamplerSettings& settings)
    : clock_(settings.clock) {
  for (const std::unique_ptr<Machine>& machine : machines) {
    const Machine::Description& about = machine->about();
    members_.push_back({about.label, open_source(*machine, settings)});
    machines_.push_back({about.label, machine->is_remote() ? about.label : about.host_name,
                         about.os_description, members_.back().source->driver_version()});
  }
}

void Fleet::Member::adopt(std::vector<SampleRound> own, std::vector<SampleRound>& all) {
  for (SampleRound& round : own) {
    for (GpuReading& reading : round) {
      reading.gpu.host = label;
      gpus.try_emplace(reading.gpu.index, reading.gpu);
    }
    if (!round.empty()) all.push_back(std::move(round));
  }
}

std::vector<SampleRound> Fleet::take() {
  std::vector<SampleRound> rounds;
  for (Member& member : members_) {
    try {
      if (member.source) member.adopt(member.source->take(), rounds);
    } catch (const Error& error) {
      member.source.reset();
      if (std::ranges::none_of(members_,
                               [](const Member& other) { return other.source != nullptr; }))
        throw;
      failures_.push_back(concat(error.what(), ". The other machines are still watched."));
      SampleRound lost;
      for (const auto& [index, gpu] : member.gpus)
        lost.push_back({gpu, {.time = clock_.now(), .is_lost = true}});
      member.adopt({lost}, rounds);
    }
  }
  return rounds;
}

std::vector<SampleRound> Fleet::finish() {
  std::vector<SampleRound> rounds;
  for (Member& member : members_) {
    if (member.source) member.adopt(member.source->finish(), rounds);
  }
  return rounds;
}

}  // namespace warptrace
