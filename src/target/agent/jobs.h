// What warptrace-agent does for a host on another machine. Each is defined in the file of its name,
// takes the arguments after that name, and returns the exit status. See protocol/jobs.h.
#pragma once

#include <string>
#include <vector>

namespace warptrace::agent {

using Arguments = std::vector<std::string>;

// Runs programs for the host over stdin and stdout, and ends them when the host has gone.
int serve(const Arguments& arguments);
int record(const Arguments& arguments);
int sample(const Arguments& arguments);
int receive(const Arguments& arguments);
int snapshot(const Arguments& arguments);

// Prints "MAJOR MINOR OLDEST NEWEST", the driver's CUDA version and the GPUs' compute capabilities,
// if there is a driver but no CUPTI that fits it.
int cupti_needs(const Arguments& arguments);

// Exits with 0 if the CUPTI at the given path fits this machine.
int try_cupti(const Arguments& arguments);

}  // namespace warptrace::agent
