#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "view/scene.h"

namespace warptrace {

// What a click on a slice shows.
struct Details {
  // Another slice that is its cause or its effect.
  struct Link {
    std::string_view role;
    Place place;
    bool is_cause = true;
  };

  std::vector<std::pair<std::string_view, std::string>> facts;
  std::vector<Link> links;
};

class Inspector {
 public:
  // Finding what waited for what takes time, so one that is needed at once can leave that out.
  Inspector(const Scene& scene, bool finds_causes);

  Details inspect(Place place) const;

 private:
  void add_operation(Index row, Details& details) const;
  void add_blocker(Index row, Details& details) const;
  void add_call(Index row, Details& details) const;
  void add_gap(const Derived& gap, Details& details) const;

  const Scene& scene_;
  const Trace& trace_;
  bool finds_causes_;
  Table<Index> first_operations_;  // by call, counting from 1
};

}  // namespace warptrace
