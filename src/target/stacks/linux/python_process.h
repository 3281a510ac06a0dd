#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/clock.h"
#include "symbols/python/reader.h"
#include "target/stacks/linux/python_finder.h"
#include "target/stacks/linux/remote_memory.h"
#include "target/stacks/sample_log.h"

namespace warptrace {

// Reads the threads of one process's interpreter.
class PythonProcess {
 public:
  PythonProcess(std::uint32_t pid, const FoundPython& python, RemoteMemory& memory)
      : pid_(pid), python_(python), remote_(memory), reader_(python.runtime, memory_) {}

  // Of those that run Python code, and whose frames could be read whole.
  std::vector<ThreadLook> look(const TraceClock& clock);

  // False once the process has become another program.
  bool is_there() const { return is_there_; }

 private:
  struct KnownCode {
    python::Code code;
    std::uint64_t outline = 0;
    std::uint64_t hash = 0;
    Time since = 0;
    bool is_lasting = false;
  };
  struct Resting {
    std::string turns;
    ThreadState state = ThreadState::kUnspecified;
  };

  std::uint32_t tid_of(Address thread) const;
  bool look_at(Address interpreter, Address thread, ThreadLook& look);
  ThreadState state_of(Address interpreter, Address thread, const std::string& task) const;
  bool read_lines(Address thread, ThreadLook& look);
  const KnownCode* code_at(Address address, Time now);

  std::uint32_t pid_;
  FoundPython python_;
  RemoteMemory& remote_;
  Memory memory_{remote_};
  python::Reader reader_;
  bool is_there_ = true;
  std::unordered_map<Address, KnownCode> codes_;
  std::map<std::uint32_t, Resting> resting_;  // the threads that were blocked at the last look
  std::map<std::uint32_t, Resting> rested_;   // and at the one before, during a look
};

}  // namespace warptrace
