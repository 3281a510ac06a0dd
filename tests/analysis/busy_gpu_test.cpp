// The rules about a busy GPU, and the kernels' limits, on programs in which only names and times
// differ.
#include <gtest/gtest.h>

#include "base/text.h"
#include "support/simulated_program.h"

namespace warptrace {
namespace {

constexpr const char* kSgemm = "ampere_sgemm_128x64_nn";
constexpr const char* kTensorGemm = "nvjet_tst_128x128";
constexpr const char* kSoftmax = "at::native::cunn_SoftMaxForward<4, float>";

std::string eager(int which) {
  return concat("at::native::vectorized_elementwise_kernel<4, Op", which, ">");
}

Program on_gpu(std::string_view name, std::uint32_t major, std::uint32_t minor) {
  Program p;
  DeviceProperties& gpu = p.sketch.rows().devices[0];
  gpu.name = p.sketch.string(name);
  gpu.compute_major = major;
  gpu.compute_minor = minor;
  return p;
}

// Its id is "" if there is none.
Finding finding_in(Program& program, std::string_view id) {
  const std::vector<Finding> all = program.sync().report().findings;
  const auto found = std::ranges::find(all, id, &Finding::id);
  return found == all.end() ? Finding() : *found;
}

Finding of_products(Program p, std::string_view kernel, Time host_work = 0) {
  for (int step = 0; step < 50; ++step) p.run(p.kernel(500, kernel), 8 * kMs).now += host_work;
  return finding_in(p, "no-tensor-cores");
}

double step_saving_ms(const Finding& finding) {
  return static_cast<double>(finding.step_saving.value_or(0)) / kMs;
}

TEST(BusyGpu, Fp32IsPricedByTheGpusRates) {
  EXPECT_NEAR(step_saving_ms(of_products(on_gpu("A100", 8, 0), kSgemm)), 7, 0.2);
  EXPECT_NEAR(step_saving_ms(of_products(on_gpu("A10", 8, 6), kSgemm)), 4, 0.2);
  EXPECT_TRUE(contains(of_products(on_gpu("GeForce RTX 3090", 8, 6), kSgemm).message, "in FP16"));
  EXPECT_EQ(of_products(on_gpu("GeForce GTX 1660", 7, 5), kSgemm).id, "");
  EXPECT_EQ(of_products(on_gpu("AMD Instinct MI250", 9, 0), kSgemm).id, "");
}

TEST(BusyGpu, NoFindingRestsOnFp64OrOnAnUnknownKernel) {
  EXPECT_EQ(of_products(on_gpu("A100", 8, 0), "ampere_dgemm_128x64_nn").id, "");
  EXPECT_EQ(of_products(on_gpu("A100", 8, 0), "my_sgemm_kernel").id, "");
}

TEST(BusyGpu, TheSavingEndsWhereTheHostBecomesTheLimit) {
  EXPECT_NEAR(step_saving_ms(of_products(on_gpu("A100", 8, 0), kSgemm, 5 * kMs)), 3, 0.3);
}

TEST(BusyGpu, UnalignedProductsArePricedOnlyWhereThatWasMeasured) {
  constexpr const char* kUnaligned = "cutlass_75_tensorop_bf16_s1688gemm_bf16_128x128_tn_align1";
  EXPECT_GT(step_saving_ms(of_products(on_gpu("H100", 9, 0), kUnaligned)), 6);
  const Finding elsewhere = of_products(on_gpu("A100", 8, 0), kUnaligned);
  EXPECT_EQ(elsewhere.id, "no-tensor-cores");
  EXPECT_EQ(elsewhere.saving, std::nullopt);
}

// Each step runs these kernels for 100 us each.
Finding of_steps(const std::vector<std::string>& kernels, std::string_view id) {
  Program p;
  for (int step = 0; step < 30; ++step) {
    for (const std::string& name : kernels) p.run(p.kernel(500, name), 100 * kUs);
  }
  return finding_in(p, id);
}

TEST(BusyGpu, ChannelsLastIsNotAdvisedAgainstLayersThatNeedChannelsFirst) {
  const std::vector<std::string> step = {"cudnn::nchwToNhwcKernel", "sm90_xmma_fprop_bf16"};
  EXPECT_TRUE(of_steps(step, "memory-layout").is_lower_bound);
  for (const char* layer :
       {"at::native::GroupNormKernelImplInternal", "reflection_pad2d_out_kernel"})
    EXPECT_EQ(of_steps({step[0], step[1], layer}, "memory-layout").id, "");
}

TEST(BusyGpu, AClassifiersSoftmaxIsNoAttention) {
  EXPECT_NE(of_steps({"embed", kTensorGemm, kSoftmax, kTensorGemm, "a", kTensorGemm, kSoftmax,
                      kTensorGemm, "b"},
                     "unfused-attention")
                .id,
            "");
  EXPECT_EQ(of_steps({kTensorGemm, kTensorGemm, kSoftmax, eager(0)}, "unfused-attention").id, "");
}

TEST(BusyGpu, AttentionIsLeftAloneWhereNoFusedKernelIsFaster) {
  for (const char* product : {"ampere_dgemm_64x64_nn", "sm90_xmma_gemm_f32f32_tf32f32_f32"}) {
    EXPECT_EQ(of_steps({"embed", product, eager(0), kSoftmax, product, "a", product, eager(0),
                        kSoftmax, product, "b"},
                       "unfused-attention")
                  .id,
              "");
  }
}

TEST(BusyGpu, AChainNeedsThreeOperatorsThatAreNotCompiled) {
  EXPECT_NE(of_steps({kTensorGemm, eager(0), eager(1), eager(2)}, "unfused-elementwise").id, "");
  EXPECT_EQ(of_steps({kTensorGemm, eager(0), eager(1)}, "unfused-elementwise").id, "");
  EXPECT_EQ(
      of_steps({kTensorGemm, "triton_poi_0", "triton_poi_1", "triton_poi_2"}, "unfused-elementwise")
          .id,
      "");
}

TEST(BusyGpu, AnUpdateIsTheSameKernelsOverArraysOfDifferentSizes) {
  const auto finding = [](bool sizes_differ) {
    Program p;
    for (int step = 0; step < 30; ++step) {
      p.sketch.range("step", p.now, p.now + 5 * kUs * (8 * 12 + 1));
      p.run(p.kernel(500, kTensorGemm), kMs);
      for (std::uint32_t parameter = 0; parameter < 12; ++parameter) {
        for (int pass = 0; pass < 8; ++pass)
          p.run(p.kernel(sizes_differ ? 500 + parameter : 500, eager(pass)), 50 * kUs);
      }
    }
    return finding_in(p, "unfused-optimizer");
  };
  EXPECT_TRUE(finding(true).message.starts_with("Each parameter is updated by 8 kernels"));
  EXPECT_EQ(finding(false).id, "");
}

// 10 ms of the kernel "k", sampled every millisecond.
Program sampled(CounterSample values, Time beside_it = 0) {
  Program p;
  p.run(p.kernel(500), 10 * kMs);
  if (beside_it > 0) p.run(p.kernel(500, "other"), beside_it, 2);
  values.stream = p.sketch.stream({.device = 0, .id = kNone});
  for (values.start = 0; values.start < 10 * kMs; values.start += kMs) {
    values.end = values.start + kMs;
    p.sketch.rows().counter_samples.push_back(values);
  }
  return p;
}

std::string_view bound_in(Program program) {
  const std::vector<KernelTotal> kernels = program.sync().report().kernels;
  const auto limits = limits_of(std::ranges::find(kernels, "k", &KernelTotal::name)->counters);
  return limits ? name_of(limits->bound) : "";
}

TEST(KernelLimits, TheNearestLimitIsTheBound) {
  EXPECT_EQ(bound_in(sampled({.sm_activity = 990, .issue = 100, .dram = 900})), "memory");
  EXPECT_EQ(bound_in(sampled({.sm_activity = 990, .issue = 100, .tensor = 900, .dram = 300})),
            "compute");
  EXPECT_EQ(bound_in(sampled({.sm_activity = 990, .issue = 30, .fp64 = 950, .dram = 0})),
            "compute");
  EXPECT_EQ(bound_in(sampled({.sm_activity = 990, .issue = 500, .dram = 450})), "mixed");
  EXPECT_EQ(bound_in(sampled({.sm_activity = 990, .issue = 50, .dram = 100})), "latency");
  EXPECT_EQ(bound_in(sampled({.sm_activity = 30, .issue = 20, .dram = 0})), "grid");
}

TEST(KernelLimits, WhatOverlappedOrHasOnlyNvmlsMeansIsNotGuessed) {
  const CounterSample busy{.sm_activity = 990, .issue = 100, .dram = 900};
  EXPECT_EQ(bound_in(sampled(busy, 3 * kMs)), "memory");
  EXPECT_EQ(bound_in(sampled(busy, 9 * kMs)), "");
  EXPECT_EQ(bound_in(sampled({.sm_activity = 990, .tensor = 0, .dram = 900})), "");
}

TEST(KernelLimits, LaunchesWithSmallGridsAreJudgedApart) {
  Program p = sampled({.sm_activity = 990, .issue = 100, .dram = 900});
  p.run(p.kernel(4), 6 * kMs);
  const Index gpu = p.sketch.stream({.device = 0, .id = kNone});
  for (Time start = 10 * kMs; start < 16 * kMs; start += kMs)
    p.sketch.rows().counter_samples.push_back({start, start + kMs, gpu, 40, 20, 0, 0, 0, 0});
  EXPECT_TRUE(contains(finding_in(p, "inefficient-kernel").message, "Only 4% of the SMs"));
}

TEST(KernelLimits, OnlyAKernelFarFromBothIsAFinding) {
  Program slow = sampled({.sm_activity = 990, .issue = 50, .dram = 100});
  EXPECT_TRUE(contains(finding_in(slow, "inefficient-kernel").fix, "ncu --set full -c 1 -k k "));
  const Report fast = sampled({.sm_activity = 990, .issue = 100, .dram = 900}).sync().report();
  EXPECT_TRUE(fast.findings.empty());
  EXPECT_TRUE(contains(fast.verdict.next_step, "at the memory limit"));
}

}  // namespace
}  // namespace warptrace
