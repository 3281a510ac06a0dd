// What doctor and compat conclude. Text and JSON show the same value.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "protocol/facts.h"

namespace warptrace::setup {

// From best to worst.
enum class Verdict { kOk, kLimited, kUnknown, kBroken };

std::string_view name_of(Verdict verdict);

struct Fix {
  std::string advice;
  facts::Strings commands;  // to be run in order, in the machine's shell

  Fix then(const Fix& next) const;
};

struct Problem {
  std::string id;
  Verdict effect = Verdict::kOk;  // kOk for what only looks wrong
  std::string message;
  Fix fix;

  // "error", "warning" or "note".
  std::string_view level() const;
};

using Problems = std::vector<Problem>;

// The copy of a library that a framework will load.
struct Prediction {
  std::string name;
  std::string path;  // "" if it will not be found
  Version version;
  std::string reason;
};

struct Area {
  std::string title;
  std::string summary;
  Problems problems;
  std::string package;  // if it is a framework
  std::vector<Prediction> libraries;
  facts::Strings details;
  bool counts = true;  // towards the whole verdict

  Verdict verdict() const;
};

struct Assessment {
  std::vector<Area> areas;
  // compat's answers: what is needed, such as {"cuda", "10.1"}, and how to get there.
  std::vector<std::pair<std::string, std::string>> needs;
  std::vector<Fix> steps;
  facts::Strings sources;

  Verdict verdict() const;
};

std::string to_json(const Assessment& assessment);

}  // namespace warptrace::setup
