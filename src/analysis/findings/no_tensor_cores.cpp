#include <cmath>

#include "analysis/findings/faster_kernels.h"
#include "analysis/kernels/gpu_rates.h"
#include "base/text.h"
#include "base/units.h"

namespace warptrace {
namespace {

using Rates = std::vector<std::optional<GpuRates>>;  // by device

bool is_plain_fp32(const KernelKind& kind) {
  return kind.precision == "fp32" && !kind.uses_tensor_cores.value_or(true);
}

bool is_unaligned(const KernelKind& kind) { return kind.alignment_bytes != 0; }

// GeForce cards run TF32 no faster than FP32, and older GPUs not at all.
bool gains_from_tf32(const GpuRates& rates) { return rates.tf32 > rates.fp32; }

// Of a product's result, and where the grid is one tile wide, of a factor that is as large.
double memory_time(const RuleContext& context, const Operation& kernel) {
  constexpr double kReachableBandwidth = 0.85;
  const Trace& trace = context.trace;
  const Work& work = trace.work_of(kernel);
  const KernelKind& kind = context.view.kernel_classes().kind_of(kernel);
  const double bandwidth =
      kReachableBandwidth *
      static_cast<double>(
          trace.devices[trace.device_of(kernel)].properties.memory_bytes_per_second);
  const double bytes = block_count(work) * kind.tile_elements *
                       (kind.precision.ends_with("16") ? 2 : 4) *
                       (work.grid_x == 1 || work.grid_y == 1 ? 2 : 1);
  return bandwidth > 0 ? bytes / bandwidth * kSecond : 0;
}

// Tensor cores speed up the arithmetic, but neither the start nor the memory.
Time time_when_faster(const RuleContext& context, const Operation& kernel, double speedup) {
  const auto recorded = static_cast<double>(duration(kernel));
  return static_cast<Time>(
      std::min(recorded, kEmptyKernelTime + recorded / speedup + memory_time(context, kernel)));
}

// cuDNN takes tensor cores where they help, so if it does for some, the others are its own choice.
bool convolutions_may_use_tensor_cores(const KernelClasses& classes) {
  return classes.may_have([](const KernelKind& kind) {
    return kind.its_class == KernelClass::kConvolution && kind.uses_tensor_cores.value_or(false);
  });
}

std::optional<Finding> in_fp32(const RuleContext& context, const Rates& rates) {
  const KernelClasses& classes = context.view.kernel_classes();
  const bool skips_convolutions = convolutions_may_use_tensor_cores(classes);
  FasterKernels faster(context);
  Time in_convolutions = 0;
  for (const Index index : context.operations()) {
    const Operation& kernel = context.trace.operations[index];
    const std::optional<GpuRates>& gpu = rates[context.trace.device_of(kernel)];
    if (!is_plain_fp32(classes.kind_of(kernel)) || !gpu || gpu->fp16 == 0) continue;
    const bool convolves = classes.class_of(kernel) == KernelClass::kConvolution;
    if (convolves && skips_convolutions) continue;
    // cuDNN's FP32 kernels save multiplications, as by Winograd's method, which halves the gain.
    const double speedup = (gains_from_tf32(*gpu) ? gpu->tf32 : gpu->fp16) / gpu->fp32;
    faster.change(
        index, time_when_faster(context, kernel, convolves ? std::max(speedup / 2, 1.0) : speedup));
    accumulate(in_convolutions, convolves ? duration(kernel) : 0);
  }
  const Instances& found = faster.instances;
  if (found.count == 0) return std::nullopt;
  const GpuRates gpu = rates[context.trace.device_of(*found.operation)].value_or(GpuRates());
  const bool has_tf32 = gains_from_tf32(gpu);
  const bool convolves = in_convolutions > found.total / 4;
  const Remedy for_tf32 = convolves ? Remedy::kAllowTf32Convolutions : Remedy::kAllowTf32;
  return faster.estimate_saving(
      FasterKernels::Launches::kStay,
      {.message = concat(convolves ? "Convolutions and matrix products" : "Matrix products",
                         " run in FP32 without tensor cores, in ", context.tally(found, "kernel"),
                         ". This GPU's tensor cores are ",
                         std::llround((has_tf32 ? gpu.tf32 : gpu.fp16) / gpu.fp32),
                         " times as fast in ", has_tf32 ? "TF32" : "FP16"),
       .fix = concat(context.fix(has_tf32 ? for_tf32 : Remedy::kUseHalfPrecision),
                     " That is your choice: it rounds the factors to 10 bits of mantissa, which "
                     "training usually tolerates and numerical work may not.")});
}

std::optional<Finding> unaligned(const RuleContext& context, const Rates& rates) {
  const KernelClasses& classes = context.view.kernel_classes();
  FasterKernels faster(context);
  // In channels-first convolutions the odd size is the image's, and memory-layout has the fix.
  const bool converts_layouts = classes.may_have(KernelRole::kConversion);
  bool is_priced = true;
  for (const Index index : context.operations()) {
    const Operation& kernel = context.trace.operations[index];
    const KernelKind& kind = classes.kind_of(kernel);
    const bool convolves = classes.operator_of(kernel).empty()
                               ? converts_layouts
                               : classes.class_of(kernel) == KernelClass::kConvolution;
    if (!is_unaligned(kind) || convolves) continue;
    const GpuRates gpu = rates[context.trace.device_of(kernel)].value_or(GpuRates());
    const double slowdown =
        kind.alignment_bytes == 2 ? gpu.slowdown_at_2_bytes : gpu.slowdown_at_4_bytes;
    is_priced &= slowdown > 0;
    // The measured slowdown includes the memory's part already.
    const double shorter = std::max(static_cast<double>(duration(kernel)) / std::max(slowdown, 1.0),
                                    memory_time(context, kernel));
    faster.change(index, static_cast<Time>(std::min(static_cast<double>(duration(kernel)),
                                                    kEmptyKernelTime + shorter)));
  }
  Finding finding{
      .message = concat("Matrix products fall back on slow kernels, since a dimension is no "
                        "multiple of 8: ",
                        context.tally(faster.instances, "kernel")),
      .fix =
          "Pad that dimension to a multiple of 8, or better 64, as a vocabulary of 50,257 to "
          "50,304. This assumes that the extra rows or columns do no harm."};
  if (is_priced) return faster.estimate_saving(FasterKernels::Launches::kStay, std::move(finding));
  if (faster.instances.total < context.length() / 10) return std::nullopt;
  return context.with_evidence(faster.instances, std::move(finding));
}

}  // namespace

std::optional<Finding> no_tensor_cores(const RuleContext& context) {
  const KernelClasses& classes = context.view.kernel_classes();
  Rates rates;
  for (Index device = 0; device < context.trace.devices.size(); ++device)
    rates.push_back(rates_of(context.trace, device));
  std::optional<Finding> precision =
      classes.may_have(is_plain_fp32) ? in_fp32(context, rates) : std::nullopt;
  std::optional<Finding> shape =
      classes.may_have(is_unaligned) ? unaligned(context, rates) : std::nullopt;
  return !precision || (shape && shape->saving > precision->saving) ? shape : precision;
}

}  // namespace warptrace
