#include "analysis/kernels/gpu_rates.h"

#include "base/data_table.h"

namespace warptrace {

std::string_view gpu_rates_csv();  // made by the build

std::optional<GpuRates> rates_of(const Trace& trace, Index device) {
  static const std::vector<DataRow> rows = rows_of(gpu_rates_csv());
  const DeviceProperties& gpu = trace.devices[device].properties;
  const std::string_view name = trace.text(gpu.name);
  // AMD's GPUs have version numbers that look like NVIDIA's.
  if (gpu.warp_size == 64 || contains(name, "AMD")) return std::nullopt;
  const std::string capability = concat(gpu.compute_major, ".", gpu.compute_minor);
  for (const DataRow& row : rows) {
    if (row[0] != capability || !contains(name, row[1])) continue;
    const auto number = [&row](std::size_t at) {
      return parse_number<double>(row[at]).value_or(0);
    };
    return GpuRates{number(2), number(3), number(4), number(5), number(6)};
  }
  return std::nullopt;
}

}  // namespace warptrace
