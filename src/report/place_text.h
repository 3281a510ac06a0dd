#pragma once

#include <string>
#include <vector>

#include "analysis/stacks/source_line.h"
#include "report/page.h"

namespace warptrace {

struct PlaceLine {
  std::string lead;   // "at", "from"
  std::string place;  // "train.py:12 in step (aten::mm, 40%)"
  SourceLine line;
  bool is_in_package = false;
};

// The first of the places with its surroundings, and those others that have a large part.
std::vector<PlaceLine> describe_places(const std::vector<LineShare>& places);
void write_places(Page& page, const std::vector<LineShare>& places);

}  // namespace warptrace
