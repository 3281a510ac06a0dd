// The steps of standin-app that differ between Linux and Windows.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "process/standard_streams.h"

namespace standin {

using Fields = std::vector<std::string>;
using Actions = std::map<std::string, void (*)(const Fields&)>;

const Actions& system_actions();
void run_in_fork(const std::function<void()>& body);

inline void say(const std::string& text) {
  warptrace::write_bytes(warptrace::OutputPipe::kStdout, text + "\n");
}

}  // namespace standin
