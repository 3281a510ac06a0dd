#pragma once

#include "analysis/timeline/blockers.h"
#include "analysis/timeline/dependencies.h"
#include "analysis/timeline/idle_causes.h"

namespace warptrace {

// What is known about why each thing in a trace happened when it did.
struct Timeline {
  explicit Timeline(const Trace& trace)
      : dependencies(trace), blockers(trace, dependencies), idle(trace, dependencies) {}
  Timeline(const Timeline&) = delete;
  Timeline& operator=(const Timeline&) = delete;
  ~Timeline() = default;

  Dependencies dependencies;
  Blockers blockers;
  IdleExplainer idle;
};

}  // namespace warptrace
