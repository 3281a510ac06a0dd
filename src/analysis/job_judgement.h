#pragma once

#include <algorithm>
#include <functional>
#include <map>

#include "analysis/report.h"

namespace warptrace {

// Adds to a report what takes all ranks together to tell. It needs the report's findings, loop and
// failure, and in Report::ranks_alone the outlines and standings.
void judge_job(Report& report);

// As with the files of two runs. A rank's number then does not tell which one is meant.
template <class Place = std::identity>
bool has_rank_in_several_files(const auto& rows, Place place = {}) {
  std::map<std::optional<std::int32_t>, std::string_view> file_by_rank;
  return std::ranges::any_of(rows, [&](const auto& row) {
    const auto& own = std::invoke(place, row);
    return file_by_rank.try_emplace(own.rank, own.file).first->second != own.file;
  });
}

}  // namespace warptrace
