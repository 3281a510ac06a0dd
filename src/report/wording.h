// Phrases that the terminal and the viewer share.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/report.h"

namespace warptrace {

// Labels, each with its text.
using Facts = std::vector<std::pair<std::string, std::string>>;

// "GPU 0", with what it takes to tell it from the report's others.
std::string title_of(const Report& report, const DeviceSummary& device);

// A character for each share. Anything at all shows as a mark, and only nearly 1 as a full one.
std::string draw_shares(const std::vector<float>& shares, bool unicode);

// A sampled value that is not negative, in one of the units of metrics.h or in "J".
std::string format_reading(double value, std::string_view unit);

// The main parts of a whole, largest first: "host-busy 86.3%, launch 10.6%".
std::string describe_shares(std::span<const std::string_view> names, std::span<const Time> times);

// As a share of `step` if it is a saving per step, and otherwise of `whole`.
std::string describe_saving(const Finding& finding, Time whole, Time step);

// A sentence or two each on the steps, and on what came before and after them.
std::vector<std::string> describe_loop(const LoopSummary& loop);

// Where the kernels' time goes. "" if none has a class.
std::string describe_classes(const Report& report);

// What was recorded, and how the run ended.
std::vector<std::string> describe_recording(const Report& report);

// What is left to say after the findings, or in their place.
std::vector<std::string> conclusions(const Report& report);

}  // namespace warptrace
