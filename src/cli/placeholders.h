#pragma once

#include <string>

namespace warptrace {

// Replaces %h, %p and %r in the name of an output file, so that one command line can serve every
// process that a cluster's launcher starts. `host` is "" for this one. Throws Error.
std::string expand_placeholders(const std::string& pattern, const std::string& host);

}  // namespace warptrace
