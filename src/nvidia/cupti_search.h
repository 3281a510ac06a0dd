#pragma once

#include <functional>
#include <string>
#include <vector>

#include "nvidia/cupti.h"

namespace warptrace {

// Names a CUPTI that another machine has lent this one. It is tried last.
constexpr const char* kSpareCuptiVariable = "WARPTRACE_SPARE_CUPTI";

// The folders in which a CUDA toolkit may be, best first.
std::vector<std::string> cuda_toolkits();

// Offers the CUPTI files that this process could use to `accept`, best first, until it takes one:
// the copy that is loaded, the copy that the program would load, then toolkits, pip wheels and
// conda. The order matters beyond taste: the first copy of a major version to be loaded serves the
// whole process, and frameworks check that it is as new as they expect.
bool search_cupti_files(const std::function<bool(const std::string& path)>& accept);

// The CUPTI files in a folder of libraries, a toolkit or a Python environment, newest first. A
// file stands for itself.
std::vector<std::string> cupti_files_at(const std::string& path);

// The value of --cupti as a whole path, since the program may change its folder. Throws Error if
// there is no CUPTI.
std::string checked_cupti_option(const std::string& path);

// Loads it to ask for its version, and does not start it. Only for a machine with a driver: without
// one, some versions of CUPTI give no version and crash.
bool cupti_fits(const std::string& path, const CuptiNeeds& needs);

// False if its name shows that it does not fit. It loads nothing.
bool may_fit_by_name(const std::string& path, const CuptiNeeds& needs);

// Loads the first CUPTI that fits and for which `start` succeeds; `chosen` overrides the search.
// Throws Error, saying what was wrong with each copy and how to get a good one.
cupti::Functions load_cupti(const std::string& chosen, const CuptiNeeds& needs,
                            const std::function<cupti::Result(const cupti::Functions&)>& start);

// Thrown by load_cupti when some other tool has CUPTI already.
class CuptiInUse : public std::exception {};

}  // namespace warptrace
