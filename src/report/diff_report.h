#pragma once

#include <string>

#include "analysis/diff.h"
#include "base/json_writer.h"
#include "base/terminal.h"
#include "report/page.h"
#include "report/wording.h"

namespace warptrace {

// The first is about the step, or else the span.
Facts describe_diff(const Diff& diff);

// Each run that failed, and how.
Facts describe_failures(const Diff& diff);

// "new: gemm", or "idle: launch".
std::string label_of(const Change& change);

// Before, after and the change, with its title in front. Those that are 0 in both are left out.
std::vector<Page::Row> describe_readings(const Diff& diff);

std::string text_diff(const Diff& diff, TerminalStyle style);

// Scripts depend on these keys: add to them, but never rename or remove one.
std::string json_diff(const Diff& diff, std::size_t top = kAllRows);

}  // namespace warptrace
