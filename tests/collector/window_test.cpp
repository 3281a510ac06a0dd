#include "collector/window.h"

#include <gtest/gtest.h>

namespace warptrace {
namespace {

TEST(Window, KeepsWhatWasLaunchedWhileItWasOpen) {
  const CaptureSettings settings{.delay = 100, .duration = 50};
  Window window(settings);
  for (std::uint32_t id = 1; id <= 20; ++id) window.note_call(id, Time{id} * 10);
  for (std::uint32_t id = 1; id <= 20; ++id)
    EXPECT_EQ(window.admits_call(id), id >= 10 && id < 15) << id;
  EXPECT_FALSE(window.is_about_to_open(50, 40));
  EXPECT_TRUE(window.is_about_to_open(70, 40));
  EXPECT_TRUE(window.is_over(150));
}

TEST(Window, FollowsIdsAcrossTheirWrapAround) {
  const CaptureSettings settings{.range = "step"};
  Window window(settings);
  window.range_opened(0);
  for (const std::uint32_t id : {UINT32_MAX - 1, 2U}) window.note_call(id, 1);
  window.range_closed(2);
  window.note_call(3, 3);
  window.range_opened(4);
  window.note_call(4, 5);
  for (const std::uint32_t id : {UINT32_MAX, 1U, 2U, 4U}) EXPECT_TRUE(window.admits_call(id)) << id;
  for (const std::uint32_t id : {UINT32_MAX - 2, 3U, 5U})
    EXPECT_FALSE(window.admits_call(id)) << id;
  EXPECT_FALSE(window.admits_span(3, 3));
  EXPECT_TRUE(window.admits_span(3, 4));
}

TEST(Window, CountsTheDurationFromTheFirstRange) {
  const CaptureSettings settings{.delay = 10, .duration = 50, .range = "step"};
  Window window(settings);
  window.range_opened(1);
  window.range_closed(2);
  EXPECT_FALSE(window.is_over(900));
  window.range_opened(1000);
  EXPECT_FALSE(window.is_over(1049));
  EXPECT_TRUE(window.is_over(1050));
}

}  // namespace
}  // namespace warptrace
