#include "collector/switches.h"

#include <gtest/gtest.h>

#include <set>

#include "base/paths.h"
#include "base/system.h"

namespace warptrace {
namespace {

using cupti::Kind;

std::set<Kind> enabled;

struct Switching : testing::Test {
  Switching() {
    enabled.clear();
    library.enable = [](Kind kind) { return enabled.insert(kind), cupti::Result::kSuccess; };
    library.disable = [](Kind kind) { return enabled.erase(kind), cupti::Result::kSuccess; };
  }

  CaptureSettings settings;
  cupti::Functions library{parent_path(executable_path()) + "/../standin/cupti13/libcupti.so.13"};
  CallCatalog calls{library, CallDetail::kLaunches};
  Switches switches{library, calls, settings, [](const std::string&, const std::string&) {}};
};

TEST_F(Switching, CostlyKindsWaitForACallThatNeedsThem) {
  switches.start_events();
  switches.want(Switches::extra_for("cuCtxSynchronize"));
  EXPECT_FALSE(enabled.contains(Kind::kPeerMemcpy));
  switches.want(Switches::extra_for("cuCtxEnablePeerAccess"));
  EXPECT_TRUE(enabled.contains(Kind::kPeerMemcpy));
  EXPECT_FALSE(enabled.contains(Kind::kDecompression));
  switches.want(Switches::extra_for("cuMemBatchDecompressAsync"));
  EXPECT_TRUE(enabled.contains(Kind::kDecompression));
}

TEST_F(Switching, WhatWasWantedBeforeTheWindowStartsAndStopsWithIt) {
  switches.want(Switches::extra_for("cuIpcOpenMemHandle"));
  EXPECT_TRUE(enabled.empty());
  switches.start_events();
  EXPECT_TRUE(enabled.contains(Kind::kPeerMemcpy));
  switches.stop_events();
  switches.start_events();
  EXPECT_TRUE(enabled.empty());
}

TEST_F(Switching, CallsAreChosenBeforeTheWindowOpens) {
  static std::set<std::uint32_t> chosen;
  library.enable_driver_call = [](std::uint32_t id, std::uint8_t on) {
    on != 0 ? void(chosen.insert(id)) : void(chosen.erase(id));
    return cupti::Result::kSuccess;
  };
  switches.start_descriptions();
  EXPECT_FALSE(chosen.empty());
  switches.stop_events();
  EXPECT_TRUE(chosen.empty());
}

}  // namespace
}  // namespace warptrace
