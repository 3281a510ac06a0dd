#include "setup/tables.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "base/json_value.h"
#include "base/text.h"
#include "nvidia/versions.h"
#include "protocol/facts_names.h"
#include "setup/fit.h"
#include "setup/typed_names.h"

namespace warptrace::setup {
namespace {

std::string capabilities_of(std::string_view typed) {
  Strings found;
  for (const GpuModel& model : match_gpu(typed)) found.push_back(model.capability.text());
  return join(found, " ");
}

TEST(Versions, CompareAsNumbers) {
  EXPECT_GT(Version("570.124"), Version("570.26"));
  EXPECT_EQ(Version("9"), Version("9.0"));
  EXPECT_EQ(Version("2.6.0.dev1+cu121").text(), "2.6.0");
  EXPECT_EQ(Version("450.80.02").first(2).text(), "450.80");
  EXPECT_FALSE(Version("580").is_before(Version("580.65.06")));
  EXPECT_FALSE(Version("99999999999"));
}

TEST(JsonValues, DecodeEscapes) {
  const JsonValue json = JsonValue::parse(R"({"a": ["\ud83d\ude00\n\\", -1e3, null]})");
  EXPECT_EQ(json["a"].items.at(0).text, "\U0001F600\n\\");
  EXPECT_EQ(json["a"].items.at(1).text, "-1e3");
  EXPECT_EQ(json["b"]["c"].kind, JsonValue::Kind::kNull);
}

TEST(Tables, AgreeWithEachOther) {
  EXPECT_TRUE(std::ranges::is_sorted(tables().toolkits, {}, &ToolkitRelease::version));
  EXPECT_TRUE(std::ranges::is_sorted(tables().cudnn, {}, &CudnnRelease::first));
  for (const GpuModel& model : tables().gpus)
    EXPECT_NE(find_architecture(model.capability), nullptr) << model.name;
  for (const Architecture& architecture : tables().architectures) {
    if (const ToolkitRelease* last = find_toolkit(architecture.last_toolkit)) {
      EXPECT_LE(last->oldest_gpu, architecture.capability) << architecture.name;
      EXPECT_GT(std::next(last)->oldest_gpu, architecture.capability) << architecture.name;
    }
  }
  for (const Build& build : tables().builds) {
    SCOPED_TRACE(build.package + " " + build.first.text());
    EXPECT_TRUE(build.covers(build.last));
    EXPECT_FALSE(build.sources.empty());
    EXPECT_TRUE(!build.cuda || least_driver(build.cuda, Os::kLinux));
  }
}

// The collector has its own short list, since it cannot carry the tables.
TEST(Tables, AgreeWithTheCollectorOnWhichCuptiKnowsAGpu) {
  for (const Architecture& gpu : tables().architectures) {
    if (gpu.first_toolkit.major_part() < 12) continue;
    const CuptiNeeds needs{.newest_gpu = static_cast<std::uint32_t>(
                               10 * gpu.capability.major_part() + gpu.capability.part(1))};
    const CudaVersion first{.major = gpu.first_toolkit.major_part(),
                            .minor = gpu.first_toolkit.part(1)};
    EXPECT_FALSE(why_cupti_does_not_fit(first, needs)) << gpu.capability.text();
    EXPECT_TRUE(why_cupti_does_not_fit({.major = first.major, .minor = first.minor - 1}, needs));
  }
}

TEST(Tables, NameEachLibrarysFile) {
  EXPECT_EQ(library_file("cudart", Version("11.8"), false), "libcudart.so.11.0");
  EXPECT_EQ(library_file("cudart", Version("10.1"), true), "cudart64_101.dll");
  EXPECT_EQ(library_file("cublas", Version("10.0"), true), "cublas64_100.dll");
  EXPECT_EQ(library_file("cusolver", Version("11.0"), false), "libcusolver.so.10");
  EXPECT_EQ(library_file("cusolver", Version("12.4"), false), "libcusolver.so.11");
  EXPECT_EQ(library_file("cusparse", Version("13.0"), false), "libcusparse.so.12");
  EXPECT_EQ(library_file("nvrtc", Version("12.6"), true), "nvrtc64_120_0.dll");
  EXPECT_EQ(library_file("nvJitLink", Version("11.8"), false), "");
  EXPECT_EQ(facts::nvidia_library("CUDNN64_8.DLL"), "cudnn");
  EXPECT_EQ(facts::nvidia_library("libcuda.so.1.off"), "");
}

TEST(GpuNames, MatchAsPeopleTypeThem) {
  const std::pair<const char*, const char*> kNames[] = {
      {"gtx1050ti", "6.1"},
      {"4090", "8.9"},
      {"NVIDIA GeForce RTX 4070 Ti SUPER", "8.9"},
      {"rtx 3070 laptop", "8.6"},
      {"NVIDIA A100-SXM4-80GB", "8.0"},
      {"NVIDIA H100 80GB HBM3", "9.0"},
      {"Tesla V100-PCIE-32GB", "7.0"},
      {"t4", "7.5"},
      {"Tesla A100", "8.0"},
      {"RTX A6000", "8.6"},
      {"RTX 6000 Ada", "8.9"},
      {"Quadro RTX 6000", "7.5"},
      {"RTX PRO 6000", "12.0"},
      {"GTX 960M", "5.0"},
      {"GTX 960 M", "5.0"},
      {"GTX 960", "5.2"},
      {"9200mgs", "1.1"},
      {"MX 150", "6.1"},
      {"jetson orin nano", "8.7"},
      {"GT 730", "2.1 3.0 3.5"},
      {"RTX 3060 12 GB", "8.6"},
      {"A100 80G", "8.0"},
      {"GeForce(R) GTX 1650", "7.5"},
      {"ASUS ROG Strix RTX 4090", "8.9"},
      {"NVIDIA Corporation TU104GL [Tesla T4] (rev a1)", "7.5"},
      {"VGA controller [0300]: NVIDIA GA102 [GeForce RTX 3090] [10de:2204]", "8.6"},
      {"GPU 0: NVIDIA L4 (UUID: GPU-1234)", "8.9"},
      {"NVIDIA A100-SXM4-40GB MIG 1g.5gb", "8.0"},
      {"GRID A100-4C", "8.0"},
      {"NVIDIA A10-24Q", "8.6"},
      {"sm_120", "12.0"},
      {"8.6", "8.6"},
      {"RTX", ""},
      {"RTX 9090", ""},
      {"Radeon RX 580", ""},
  };
  for (const auto& [typed, expected] : kNames) EXPECT_EQ(capabilities_of(typed), expected) << typed;
}

}  // namespace
}  // namespace warptrace::setup
