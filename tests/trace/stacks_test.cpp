#include <gmock/gmock.h>

#include "support/sketch.h"
#include "trace/stacks/stack_tree.h"
#include "trace/stacks/user_code.h"

namespace warptrace {
namespace {

std::vector<std::string> functions_on(const Trace& trace, StackId stack) {
  std::vector<std::string> names;
  for (; stack != 0; stack = trace.frames[stack].caller)
    names.emplace(names.begin(), trace.text(trace.frames[stack].function));
  return names;
}

TEST(Stacks, FramesHoldInLaterChunksAndAreUnknownOnceTheirChunkIsLost) {
  Sketch sketch;
  const StackId outer = sketch.add_frame({.function = sketch.string("outer")});
  const std::vector<Batch> first = {sketch.batch(false)};
  const StackId inner = sketch.add_frame({.caller = outer, .function = sketch.string("inner")});
  sketch.rows().frames.push_back(
      {.id = inner, .caller = outer, .function = sketch.string("inlined")});
  sketch.call("cudaFree", 0, 1, 1).rows().calls[0].stack = inner;
  const Batch second = sketch.batch();

  const auto stack_after = [&](std::vector<Batch> batches) {
    batches.push_back(second);
    TraceBuilder builder;
    for (Batch& batch : batches) builder.add(batch);
    const Trace trace = std::move(builder).finish();
    return functions_on(trace, trace.calls[0].stack);
  };
  EXPECT_THAT(stack_after(first), testing::ElementsAre("outer", "inner", "inlined"));
  EXPECT_THAT(stack_after({}), testing::IsEmpty());
}

TEST(Stacks, AMillionDistinctOnesFillTheTreeAndLeaveTheKnownOnesAlone) {
  StackTree tree;
  std::size_t defined = 0;
  const auto stack_for = [&](std::uint64_t code) {
    return tree.extend(0, {code}, [&] {
      ++defined;
      return StackTree::Definition();
    });
  };
  std::size_t dropped = 0;
  for (std::uint64_t code = 0; code < 1'000'000; ++code)
    dropped += stack_for(code) == StackTree::kDropped ? 1U : 0U;
  EXPECT_EQ(defined, StackTree::kMaxKeys);
  EXPECT_EQ(dropped, 1'000'000 - defined);
  EXPECT_EQ(stack_for(41), 42U);
}

TEST(Stacks, InstalledCodeIsNotTheUsers) {
  for (const char* path :
       {"/home/a/train.py", "/usr/src/app/main.py", "C:\\work\\train.py", "<string>", "model.py",
        "/home/a/cuda/solver.cu", "/opt/ml/code/torch/x.py"})
    EXPECT_TRUE(is_user_file(path)) << path;
  for (const char* path :
       {"", "/v/lib/python3.12/site-packages/torch/optim.py", "/usr/lib/python3.11/queue.py",
        "<frozen runpy>", R"(C:\v\Lib\site-packages\torch\a.py)", "torch/nn/functional.py",
        "/usr/local/cuda-13.0/include/cuda_runtime.h", "/tmp/tmpxft_1-6_a.cudafe1.stub.c",
        "/cache/k3/ck3cw2tbchtl4cbps2pzfpya7oegtrkidd6tjozj65f33gyknlqc.py"})
    EXPECT_FALSE(is_user_file(path)) << path;
}

}  // namespace
}  // namespace warptrace
