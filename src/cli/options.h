// How a command declares its options. Only parser.cpp sees the parsing library, whose headers take
// longer to compile than the rest of a command.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/nanoseconds.h"

namespace warptrace {

// Names are written as "-o,--output". A value that `take` refuses with an Error is wrong usage.
class Options {
 public:
  using Take = std::function<void(const std::string&)>;

  virtual ~Options() = default;

  virtual void flag(const std::string& names, bool& value, const std::string& help) = 0;
  virtual void option(const std::string& names, const std::string& value_name, Take take,
                      const std::string& help) = 0;
  // Its value, if it has one, follows "=". Without one, `take` gets "".
  virtual void option_with_default(const std::string& name, const std::string& value_name,
                                   Take take, const std::string& help) = 0;
  // At least one, and at most `most`.
  virtual void arguments(const std::string& name, std::vector<std::string>& values,
                         const std::string& help, int most = INT32_MAX) = 0;
  // Any number of words that are no options: those before "--", and those after it. `usage` is
  // shown as it is.
  virtual void optional_arguments(const std::string& usage, std::vector<std::string>& before,
                                  std::vector<std::string>& after, const std::string& help) = 0;
  // A program and its arguments: all that follows "--" or the first word that is no option.
  virtual void program(std::vector<std::string>& words, const std::string& help) = 0;

  void text(const std::string& names, const std::string& value_name, std::string& value,
            const std::string& help);
  void time(const std::string& names, Time& value, const std::string& help);
  void number(const std::string& names, std::uint32_t& value, std::uint32_t least,
              const std::string& help);
  // `take` gets the index of the word that was chosen.
  virtual void choice(const std::string& names, const std::vector<std::string>& words,
                      const std::function<void(std::size_t)>& take, const std::string& help);
};

constexpr int kExitCheckFailed = 1;
constexpr int kExitUsage = 2;  // also for an unreadable input
constexpr int kExitNotStarted = 125;

class Subcommand {
 public:
  virtual ~Subcommand() = default;

  virtual void declare(Options& options) = 0;

  // Returns the exit status. An Error that escapes is printed, and gives kExitUsage.
  virtual int run() = 0;
};

struct SubcommandEntry {
  std::string name;
  std::string summary;
  std::string examples;
  std::unique_ptr<Subcommand> command;
};

}  // namespace warptrace
