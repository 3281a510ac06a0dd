#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "remote/transport.h"

namespace warptrace {

// A machine that the system's ssh reaches, with the user's own config, keys and jump hosts. How
// host keys are checked is never touched.
class Ssh {
 public:
  // `command` is as rsync's -e: words, with quotes around those that hold spaces. Throws Error if
  // it or the destination, [USER@]HOST, is not acceptable.
  Ssh(std::string destination, std::string_view command);

  const std::string& destination() const { return destination_; }

  // Both throw Error if ssh cannot be started.
  std::shared_ptr<Transport> run(const std::string& shell_line) const;
  std::shared_ptr<Transport> start_sftp() const;

  // The cause and the fix, for a transport that has ended before the target's shell answered.
  Error explain_failure(Transport& transport) const;

 private:
  std::shared_ptr<Transport> start(bool is_subsystem, const std::string& last_word) const;

  std::string destination_;
  std::vector<std::string> command_;
};

}  // namespace warptrace
