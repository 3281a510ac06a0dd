#pragma once

#include <string>
#include <vector>

#include "analysis/collectives/peers.h"
#include "analysis/report.h"
#include "report/wording.h"
#include "view/scene.h"

namespace warptrace {

// What a click on a slice shows.
struct Details {
  // Another slice that is its cause, its effect or its peer.
  struct Link {
    std::string role;
    Place place;
    std::optional<bool> is_cause = true;  // nothing for a peer, which is neither
  };

  Facts facts;
  std::vector<Link> links;
  StackId stack = 0;
};

class Inspector {
 public:
  // Finding what waited for what takes time, so one that is needed at once can leave that out.
  explicit Inspector(const Scene& scene) : scene_(scene), trace_(scene.trace) {}
  Inspector(const Scene& scene, const Report& report);

  Details inspect(Place place) const;

 private:
  void add_operation(Index row, Details& details) const;
  void add_collective(Index row, Details& details) const;
  void add_blocker(Index row, Details& details) const;
  void add_call(Index row, Details& details) const;
  void add_gap(const Derived& gap, Details& details) const;

  const Scene& scene_;
  const Trace& trace_;
  bool finds_causes_ = false;
  std::optional<CollectivePeers> peers_;
  Table<Index> first_operations_;  // by call, counting from 1
};

}  // namespace warptrace
