#include "cli/reference/description.h"

#include "base/text.h"

namespace warptrace {
namespace {

std::vector<std::string> pieces(std::string_view text, char separator) {
  const std::vector<std::string_view> views = split(text, separator);
  return {views.begin(), views.end()};
}

class Describer : public Options {
 public:
  explicit Describer(CommandDescription& command) : command_(command) {}

  void flag(const std::string& names, bool& /*value*/, const std::string& help) override {
    command_.options.push_back({pieces(names, ','), "", help});
  }

  void option(const std::string& names, const std::string& value_name, Take /*take*/,
              const std::string& help) override {
    command_.options.push_back({pieces(names, ','), value_name, help});
  }

  void option_with_default(const std::string& name, const std::string& value_name, Take /*take*/,
                           const std::string& help) override {
    command_.options.push_back({{name}, value_name, help, true});
  }

  void choice(const std::string& names, const std::vector<std::string>& words,
              const std::function<void(std::size_t)>& take, const std::string& help) override {
    Options::choice(names, words, take, help);
    command_.options.back().choices = words;
  }

  void arguments(const std::string& name, std::vector<std::string>& /*values*/,
                 const std::string& help, int most) override {
    take_arguments(concat(name, most > 1 ? "..." : ""), help);
  }

  void optional_arguments(const std::string& usage, std::vector<std::string>& /*before*/,
                          std::vector<std::string>& /*after*/, const std::string& help) override {
    take_arguments(usage, help);
  }

  void program(std::vector<std::string>& /*words*/, const std::string& help) override {
    take_arguments("[--] PROGRAM [ARG...]", help);
  }

 private:
  void take_arguments(const std::string& usage, const std::string& help) {
    command_.arguments = usage;
    command_.arguments_help = help;
  }

  CommandDescription& command_;
};

}  // namespace

bool CommandDescription::Option::takes_path() const {
  return value_name == "FILE" || value_name == "PATH" || value_name == "DIR" ||
         value_name.starts_with("OUT");
}

bool CommandDescription::Option::takes_host() const { return value_name.ends_with("HOST"); }

std::vector<CommandDescription> describe(const std::vector<SubcommandEntry>& commands) {
  std::vector<CommandDescription> all;
  for (const SubcommandEntry& entry : commands) {
    all.push_back({entry.name, entry.summary, entry.examples});
    Describer describer(all.back());
    entry.command->declare(describer);
  }
  return all;
}

}  // namespace warptrace
