#pragma once

#include <vector>

#include "analysis/findings/rule_context.h"

namespace warptrace {

// The waits of one sort between streams that the program could do without. Those around a
// collective are part of it, and its library makes them.
class StreamWaits {
 public:
  StreamWaits(const RuleContext& context, Dependencies::Reason reason);

  // The kernels that they held up after those had been launched.
  Instances held_up() const;
  // It refers to this object.
  Scenario without_them() const;

 private:
  bool is_avoidable(const Dependencies::Edge& edge) const;

  const RuleContext& context_;
  Dependencies::Reason reason_;
  std::vector<bool> packs_;    // by operation: a collective waits for it
  std::vector<bool> unpacks_;  // it waits for a collective
};

}  // namespace warptrace
