#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>

namespace warptrace {

struct CudaVersion {
  int major = 0;  // 0 if unknown
  int minor = 0;
  int update = 0;

  auto operator<=>(const CudaVersion&) const = default;
  std::string text() const;  // "12.8"
};

CudaVersion cuda_version_of_driver(int driver_api_version);    // from cuDriverGetVersion
CudaVersion cuda_version_of_cupti(std::uint32_t api_version);  // from cuptiGetVersion

// What a CUPTI has to work with. Compute capabilities are 10 * major + minor; 0 is unknown.
struct CuptiNeeds {
  CudaVersion driver;
  std::uint32_t oldest_gpu = 0;
  std::uint32_t newest_gpu = 0;
};

// Why CUPTI of this version cannot record here, if it cannot.
std::optional<std::string> why_cupti_does_not_fit(CudaVersion cupti, const CuptiNeeds& needs);

// What to install so that a CUPTI fits, as a sentence with the command.
std::string how_to_get_cupti(const CuptiNeeds& needs);

}  // namespace warptrace
