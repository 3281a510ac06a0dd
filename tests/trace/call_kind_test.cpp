#include "trace/call_kind.h"

#include <gtest/gtest.h>

namespace warptrace {
namespace {

TEST(CallKinds, EveryKindOfCaptureHasItsEnd) {
  EXPECT_EQ(classify_call("cuStreamBeginCaptureToCig"), CallKind::kBeginCapture);
  EXPECT_EQ(classify_call("cuStreamEndCaptureToCig_ptsz"), CallKind::kEndCapture);
}

}  // namespace
}  // namespace warptrace
