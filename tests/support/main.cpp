#include <gtest/gtest.h>

#include <cstdlib>

int main(int argc, char** argv) {
  // The same cases on every run. Set RC_PARAMS to try others.
  setenv("RC_PARAMS", "seed=20261225 max_success=500", 0);
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
