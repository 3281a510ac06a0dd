#include "analysis/kernels/kernel_kind.h"

#include <gtest/gtest.h>

#include "base/data_table.h"

namespace warptrace {

std::string_view kernel_classes_csv();

namespace {

std::string describe(std::string_view name) {
  const KernelKind kind = kind_of_kernel(name);
  const char* cores = kind.uses_tensor_cores.value_or(false) ? " tensor" : " plain";
  return concat(name_of(kind.its_class), kind.precision.empty() ? "" : " ", kind.precision,
                kind.uses_tensor_cores ? cores : "");
}

TEST(KernelKind, FollowsTheLibrariesNamingSchemes) {
  for (const auto& [name, expected] : std::initializer_list<std::pair<const char*, const char*>>{
           {"ampere_sgemm_128x64_nn", "matrix product fp32 plain"},
           {"volta_dgemm_64x64_nt", "matrix product fp64 plain"},
           {"volta_fp16_s884gemm_fp16_256x128_ldg8_f2f_tn", "matrix product fp16 tensor"},
           {"ampere_bf16_s16816gemm_bf16_128x128_ldg8_f2f_stages_32x5_tn",
            "matrix product bf16 tensor"},
           {"sm90_xmma_gemm_f32f32_tf32f32_f32_nn_n_tilesize128x128x32",
            "matrix product tf32 tensor"},
           {"nvjet_sm90_tst_256x128_64x4_1x2_h_bz_coopA_NNT", "matrix product bf16 tensor"},
           {"sm90_xmma_fprop_implicit_gemm_bf16bf16_bf16f32_f32_nhwckrsc",
            "convolution bf16 tensor"},
           {"volta_scudnn_128x64_relu_small_nn_v1", "convolution fp32 plain"},
           {"cudnn_generated_fort_native_sdpa_sm90_flash_fprop_wgmma_f16_knob_7",
            "attention tensor"},
           {"triton_poi_fused_convolution_0", "elementwise"},
           {"input_reduce_fusion_3", "reduction"},
           {"ncclDevKernel_AllReduce_Sum_f32_RING_LL", "communication"},
           {"my_sgemm_kernel(float*)", "unknown"},
           {"softmax<float>(float*)", "unknown"}})
    EXPECT_EQ(describe(name), expected) << name;
}

TEST(KernelKind, AlignmentIsInBytes) {
  const auto bytes = [](const char* name) { return kind_of_kernel(name).alignment_bytes; };
  EXPECT_EQ(bytes("cutlass_75_tensorop_bf16_s1688gemm_bf16_128x128_tn_align1"), 2U);
  EXPECT_EQ(bytes("cutlass_80_tensorop_s1688gemm_128x128_16x5_tn_align1"), 4U);
  EXPECT_EQ(bytes("cutlass_80_tensorop_s1688gemm_128x128_16x5_tn_align4"), 0U);
  EXPECT_EQ(bytes("cutlass_80_simt_sgemm_128x128_8x4_nn_align1"), 0U);
}

TEST(KernelKind, TheLogarithmOfASoftmaxIsNoAttention) {
  const auto role = [](const char* name) { return kind_of_kernel(name).role; };
  EXPECT_EQ(role("softmax_warp_forward<float, float, float, 10, false, false>"),
            KernelRole::kSoftmax);
  EXPECT_EQ(role("softmax_warp_forward<float, float, float, 10, true, false>"), KernelRole::kPlain);
}

TEST(KernelKind, EachRowOfTheTableHasAKnownClassAndRoleAndIsNotHiddenByAnEarlierOne) {
  for (const DataRow& row : rows_of(kernel_classes_csv())) {
    const KernelKind kind = kind_of_kernel(replace_all(std::string(row.at(0)), "*", "?"));
    ASSERT_LT(kind.its_class, KernelClass::kUnknownClass) << row[0];
    EXPECT_EQ(name_of(kind.its_class), row.at(1)) << row[0];
    EXPECT_LE(kind.role, KernelRole::kChannelsFirst) << row[0];
  }
}

}  // namespace
}  // namespace warptrace
