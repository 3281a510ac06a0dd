#include "setup/record_check.h"

#include <algorithm>

#include "base/text.h"
#include "nvidia/pm_library.h"
#include "nvidia/versions.h"
#include "protocol/facts_names.h"
#include "setup/remedies.h"

namespace warptrace {
namespace {

CudaVersion cuda_version(const Version& version) {
  // Without a minor version, the benefit of the doubt.
  return {.major = version.major_part(), .minor = version.size() < 2 ? 9 : version.part(1)};
}

// A DLL outside a toolkit has only the date in its name.
Version cupti_version(const facts::Machine& machine, const facts::Binary& binary) {
  if (Version version = setup::version_of(machine, binary)) return version;
  const Version date = facts::version_in_name(facts::name_of(binary.path));
  if (date >= Version("2025.3")) return Version("13");
  return Version(date >= Version("2022.4") ? "12" : "11");
}

std::optional<Error> why_counters_fail(const facts::Machine& machine, const CuptiNeeds& needs) {
  const auto samples = [&](const facts::Binary& binary) {
    if (facts::nvidia_library(facts::name_of(binary.path)) != "cupti") return false;
    const CudaVersion version = cuda_version(cupti_version(machine, binary));
    return version >= pm::kOldestCupti && !why_cupti_does_not_fit(version, needs);
  };
  if (needs.oldest_gpu != 0 && needs.oldest_gpu < pm::kOldestGpu) return pm::gpu_is_too_old();
  if (machine.system.os == facts::Os::kWsl) return pm::refusal(pm::Status::kWsl);
  if (machine.driver.has_mig_instances) return pm::refusal(pm::Status::kMig);
  if (std::ranges::none_of(machine.binaries, samples)) return pm::cupti_is_too_old();
  if (!machine.driver.lets_user_profile.value_or(true))
    return pm::refusal(pm::Status::kNoPermission);
  return std::nullopt;
}

void examine_counters(const facts::Machine& machine, const CuptiNeeds& needs, setup::Area& area) {
  if (const std::optional<Error> refusal = why_counters_fail(machine, needs)) {
    area.problems.push_back({"record-without-counters",
                             setup::Verdict::kOk,
                             concat("--counters will get no GPU counters: ", refusal->what(), "."),
                             {refusal->fix()}});
  } else {
    area.summary += machine.driver.lets_user_profile ? "; so will --counters"
                                                     : "; --counters may need an administrator";
  }
}

}  // namespace

setup::Area examine_recording(const facts::Machine& machine, const setup::StandIns& stand_ins,
                              const setup::Assessment& so_far) {
  setup::Area area{
      .title = "Recording", .summary = "warptrace record will not work here", .counts = false};
  const setup::Situation situation = setup::situation_of(machine, stand_ins);
  if (std::ranges::find(so_far.areas, "Driver", &setup::Area::title)->verdict() ==
      setup::Verdict::kBroken) {
    area.problems.push_back(
        {"record-needs-driver", setup::Verdict::kBroken, "It needs a driver that works."});
    return area;
  }
  CuptiNeeds needs;
  if (situation.driver_cuda) needs.driver = cuda_version(situation.driver_cuda);
  for (const facts::Gpu& gpu : situation.gpus) {
    const auto capability = static_cast<std::uint32_t>(
        10 * std::min(gpu.capability.major_part(), 99) + gpu.capability.part(1) % 10);
    needs.oldest_gpu = needs.oldest_gpu == 0 ? capability : std::min(needs.oldest_gpu, capability);
    needs.newest_gpu = std::max(needs.newest_gpu, capability);
  }
  if (needs.newest_gpu != 0 && needs.newest_gpu < 50) {
    area.problems.push_back(
        {"record-needs-gpu", setup::Verdict::kBroken, "It needs compute capability 5.0 or more."});
    return area;
  }
  facts::Strings refusals;
  for (const facts::Binary& binary : machine.binaries) {
    if (facts::nvidia_library(facts::name_of(binary.path)) != "cupti") continue;
    const Version version = cupti_version(machine, binary);
    const std::string path = setup::shown(situation, binary.path);
    if (const auto reason = why_cupti_does_not_fit(cuda_version(version), needs)) {
      refusals.push_back(concat(path, ": ", *reason));
      continue;
    }
    area.summary = concat("warptrace record ", situation.has_driver() ? "will" : "can",
                          " work, with CUPTI ", version.first(2).text());
    area.details.push_back(path);
    if (situation.has_driver()) {
      examine_counters(machine, needs, area);
    } else {
      area.problems.push_back(
          {"record-needs-driver", setup::Verdict::kUnknown, "That depends on the driver."});
    }
    return area;
  }
  area.problems.push_back({"record-needs-cupti",
                           setup::Verdict::kBroken,
                           refusals.empty() ? "NVIDIA's tracing library CUPTI was not found."
                                            : concat("No CUPTI fits (", join(refusals, "; "), ")."),
                           {how_to_get_cupti(needs)}});
  return area;
}

}  // namespace warptrace
