#include "trace/spool_ring.h"

#include <gtest/gtest.h>

#include "base/temporary_directory.h"

namespace warptrace {
namespace {

TEST(SpoolRing, PassesWholeChunksInOrderAcrossItsEnd) {
  const TemporaryDirectory folder;
  std::optional<SpoolRing> writer = SpoolRing::create(folder.path() + "/ring");
  std::optional<SpoolRing> reader = SpoolRing::open(folder.path() + "/ring");
  if (!writer || !reader) FAIL();
  for (char round = 'a'; round < 'h'; ++round) {
    const std::string chunk = "<" + std::string(SpoolRing::kFileSize / 5 * 2, round) + ">";
    EXPECT_TRUE(writer->put(chunk) && writer->put(chunk));
    EXPECT_FALSE(writer->put(chunk));
    EXPECT_TRUE(reader->take() == chunk + chunk);
    EXPECT_TRUE(writer->is_empty());
  }
}

}  // namespace
}  // namespace warptrace
