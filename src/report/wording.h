// Phrases that the terminal and the viewer share.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/report.h"

namespace warptrace {

// The main parts of a whole, largest first: "host-busy 86.3%, launch 10.6%".
std::string describe_shares(std::span<const std::string_view> names, std::span<const Time> times);

std::string describe_saving(const Report& report, const Finding& finding);

// What is left to say after the findings, or in their place.
std::vector<std::string> conclusions(const Report& report);

}  // namespace warptrace
