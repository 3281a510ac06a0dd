#pragma once

#include <string>

#include "view/scene.h"

namespace warptrace {

// What the host did while a GPU was idle. Whatever is unknown is empty. A line or an operator is
// named alone only if it has at least half of the gap.
struct GapAccount {
  std::string thread;
  std::string_view activity;
  std::string operator_name;  // "aten::mm", or "before aten::mm"
  std::string line;           // "train.py:12  x = next(it)", or with "after " or its share
  StackId stack = 0;
};

GapAccount account_for_gap(const Scene& scene, const Derived& gap);

}  // namespace warptrace
