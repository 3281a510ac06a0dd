// What to do about a cause, in the terms of the program's framework. Rules only pick the remedy.
#pragma once

#include <cstdint>
#include <string>

#include "analysis/program_traits.h"

namespace warptrace {

enum class Remedy : std::uint8_t {
  kWaitLess,
  kPinUploads,
  kPinDownloads,
  kOverlapCopies,
  kKeepValuesOnGpu,
  kGatherUploads,
  kKeepDataOnGpu,
  kUseGraphs,
  kGraphTheRest,
  kOverlapHostWork,
  kProfileStartUp,
  kPrepareOnce,
  kSpeedUpHostCode,
  kSpeedUpBackwardCode,
  kFuseOptimizer,
  kRunCommandsLess,
  kAddWorkers,
  kSpeedUpWorkers,
  kPassBatchesFaster,
  kKeepWorkers,
  kSaveCheckpointsLess,
  kLogLess,
  kPrefetch,
  kImportLess,
  kSpeedUpOtherThread,
  kSleepLess,
  kCollectLess,
  kFreezeGarbage,
  kFreeTheGil,
  kHoldLockLess,
  kReuseMemory,
  kKeepPool,
  kWarmUp,
  kCacheCompiledCode,
  kTuneLess,
  kFixShapes,
  kFixShapesForTuner,
  kSaveInBackground,
  kFindHostStall,
  kAllocateEarly,
  kFindOtherLoad,
  kAllowTf32,
  kAllowTf32Convolutions,
  kUseHalfPrecision,
  kChannelsLast,
  kFuseAttention,
  kFuseElementwise,
  kCompileModel,
  kHostHang,
  kHostHangAtLine,
  kHostHangWithThreads,
  kHostStillRuns,
  kOutOfMemory,
  kKeepLess,
  kJoinOnce,
  kFreeMemory,
  kExpandSegments,
  kFreeBeforeGrowing,
  kShareGraphPools,
  kShrinkActivations,
  kNeedLessAtOnce,
  kUseLessMemory,
  kUseFewerStreams,
};

std::string fix_for(Remedy remedy, const ProgramTraits& program);

}  // namespace warptrace
