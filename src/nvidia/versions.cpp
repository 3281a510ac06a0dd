#include "nvidia/versions.h"

#include "base/text.h"

namespace warptrace {
namespace {

constexpr CudaVersion kOldestUsable{.major = 12};

// The first release that knows a GPU. An older CUPTI records nothing on it, and may not say so.
CudaVersion first_release_for(std::uint32_t gpu) {
  if (gpu == 88 || gpu == 110) return {.major = 13};
  if (gpu <= 90) return kOldestUsable;
  if (gpu == 100 || gpu == 101 || gpu == 120) return {.major = 12, .minor = 8};
  if (gpu == 103 || gpu == 121) return {.major = 12, .minor = 9};
  // This is the first for 10.7, and a GPU that we have not heard of is newer still.
  return {.major = 13, .minor = 4};
}

bool was_dropped_by_13(std::uint32_t gpu) { return gpu != 0 && gpu < 75; }

std::string capability(std::uint32_t gpu) {
  return concat("compute capability ", gpu / 10, ".", gpu % 10);
}

}  // namespace

std::string CudaVersion::text() const { return concat(major, ".", minor); }

CudaVersion cuda_version_of_driver(int driver_api_version) {
  return {.major = driver_api_version / 1000, .minor = driver_api_version % 1000 / 10};
}

CudaVersion cuda_version_of_cupti(std::uint32_t api_version) {
  const int api = static_cast<int>(api_version);
  if (api >= 130000) return {.major = api / 10000, .minor = api / 100 % 100, .update = api % 100};
  // Before 13.0 it counted up. 18 is what 11.8, 12.0 and 12.1 all say.
  if (api < 18) return {.major = 11};
  constexpr int kMinors[] = {0, 2, 2, 3, 4, 5, 6, 7, 8, 9};
  return {.major = 12, .minor = api < 28 ? kMinors[api - 18] : 9};
}

std::optional<std::string> why_cupti_does_not_fit(CudaVersion cupti, const CuptiNeeds& needs) {
  if (cupti < kOldestUsable) return "it is older than CUDA 12.0";
  if (needs.driver.major != 0 && cupti.major > needs.driver.major) {
    return concat("it is for CUDA ", cupti.major, " and the driver supports CUDA ",
                  needs.driver.text());
  }
  if (cupti < first_release_for(needs.newest_gpu)) {
    return concat("CUPTI ", cupti.text(), " is too old for a GPU of ",
                  capability(needs.newest_gpu));
  }
  if (cupti.major >= 13 && was_dropped_by_13(needs.oldest_gpu)) {
    return concat("CUPTI ", cupti.major, " no longer supports ", capability(needs.oldest_gpu));
  }
  return std::nullopt;
}

std::string how_to_get_cupti(const CuptiNeeds& needs) {
  if (needs.driver.major != 0 && needs.driver < kOldestUsable) {
    return concat("The driver supports only CUDA ", needs.driver.text(),
                  ": update it to version 525 or later.");
  }
  const bool thirteen = needs.driver.major >= 13 && !was_dropped_by_13(needs.oldest_gpu);
  return concat("Install one, without root: python3 -m pip install --upgrade ",
                thirteen ? "'nvidia-cuda-cupti==13.*'" : "nvidia-cuda-cupti-cu12",
                " (or name one with --cupti PATH).");
}

}  // namespace warptrace
