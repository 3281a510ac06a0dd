#pragma once

#include <string>

namespace warptrace {

// Whether the user sits at another machine, or this one has no screen.
bool is_without_desktop();

// Asks the user's browser to open the address, without waiting. False if there is none to ask.
bool open_in_browser(const std::string& url);

}  // namespace warptrace
