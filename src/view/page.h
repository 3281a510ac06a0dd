#pragma once

#include <string>
#include <string_view>

namespace warptrace {

// The page, with its script and style. `data` is in base64, and without it the page asks the
// server that it came from. `plain_text` is shown where scripts do not run.
std::string viewer_page(std::string_view data, std::string_view plain_text);

}  // namespace warptrace
