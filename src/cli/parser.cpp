#include "cli/parser.h"

#include <CLI/CLI.hpp>
#include <algorithm>

#include "base/error.h"
#include "base/terminal.h"
#include "base/text.h"
#include "cli/reference/reference.h"
#include "target/installation.h"

namespace warptrace {
namespace {

void refuse_options(const std::vector<std::string>& words) {
  for (const std::string& word : words) {
    if (word.size() > 1 && word.starts_with('-'))
      throw CLI::ValidationError("unknown option " + word);
  }
}

class Cli11Options : public Options {
 public:
  explicit Cli11Options(CLI::App& app) : app_(app) {}

  void flag(const std::string& names, bool& value, const std::string& help) override {
    app_.add_flag(names, value, help);
  }

  void option(const std::string& names, const std::string& value_name, Take take,
              const std::string& help) override {
    const auto take_or_explain = [names, take = std::move(take)](const std::string& value) {
      try {
        take(value);
      } catch (const Error& error) {
        throw Error(concat(split(names, ',').back(), ": ", error.what()), error.fix());
      }
    };
    app_.add_option(names, help)
        ->each(take_or_explain)
        ->type_name(value_name)
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  }

  // To CLI11 it is a flag, so that it never takes the next word.
  void option_with_default(const std::string& name, const std::string& value_name, Take take,
                           const std::string& help) override {
    constexpr std::string_view kNoValue = "\x01";
    app_.add_flag(concat(name, "{", kNoValue, "}"))
        ->description(help)
        ->each([=, take = std::move(take)](const std::string& value) {
          take(value == kNoValue ? "" : value);
        });
    const std::string shown = concat(name, "{", kNoValue, "}");
    const std::string wanted = concat(name, "[=", value_name, "]");
    help_repairs_.emplace_back(shown + std::string(wanted.size() - shown.size(), ' '), wanted);
  }

  void arguments(const std::string& name, std::vector<std::string>& values, const std::string& help,
                 int most) override {
    // Not bound to the vector, because CLI11 would split a file named "[a,b]" in two.
    app_.allow_extras();
    app_.footer(concat("Arguments:\n  ", name, most > 1 ? "..." : "", "  ", help, "\n\n",
                       app_.get_footer()));
    usage_ = concat(name, most > 1 ? "..." : "");
    take_rest_ = [name, &values, most](const std::vector<std::string>& before,
                                       const std::vector<std::string>& after) {
      refuse_options(before);
      values = before;
      values.insert(values.end(), after.begin(), after.end());
      if (values.empty()) throw CLI::RequiredError(name);
      if (std::ssize(values) > most)
        throw CLI::ValidationError(concat("it takes ", most, " ", name));
    };
  }

  void optional_arguments(const std::string& usage, std::vector<std::string>& before,
                          std::vector<std::string>& after, const std::string& help) override {
    app_.allow_extras();
    app_.footer(concat("Arguments:\n  ", usage, "  ", help, "\n\n", app_.get_footer()));
    usage_ = usage;
    take_rest_ = [&before, &after](const std::vector<std::string>& given_before,
                                   const std::vector<std::string>& given_after) {
      refuse_options(given_before);
      before = given_before;
      after = given_after;
    };
  }

  void program(std::vector<std::string>& words, const std::string& help) override {
    app_.prefix_command();
    app_.footer(concat("Arguments:\n  PROGRAM [ARG...]  ", help, "\n\n", app_.get_footer()));
    usage_ = "[--] PROGRAM [ARG...]";
    take_rest_ = [&words](const std::vector<std::string>& before,
                          const std::vector<std::string>& after) {
      words = before;
      if (!words.empty() && words.front().starts_with('-')) {
        throw CLI::ValidationError("unknown option " + words.front());
      }
      if (!words.empty() && !after.empty()) words.emplace_back("--");  // it was the program's own
      words.insert(words.end(), after.begin(), after.end());
    };
  }

  std::string help() const {
    std::string text = replace_all(app_.help(), "[OPTIONS]", concat(trim("[OPTIONS] " + usage_)));
    for (const auto& [from, to] : help_repairs_) text = replace_all(text, from, to);
    return text;
  }

  // The words that are no options: those before "--", and those after it.
  void take_rest(const std::vector<std::string>& after) const {
    if (take_rest_) {
      take_rest_(app_.remaining(), after);
    } else if (!after.empty()) {
      throw CLI::ExtrasError(after);
    }
  }

 private:
  CLI::App& app_;
  std::string usage_;
  std::vector<std::pair<std::string, std::string>> help_repairs_;
  std::function<void(const std::vector<std::string>&, const std::vector<std::string>&)> take_rest_;
};

std::string overview(const std::vector<SubcommandEntry>& commands) {
  std::string text =
      "See what your GPU is doing, and why.\n\nUsage: warptrace COMMAND [OPTIONS]\n\nCommands:\n";
  for (const SubcommandEntry& entry : commands) {
    text += concat("  ", entry.name, std::string(11 - entry.name.size(), ' '), entry.summary, "\n");
  }
  return text +
         "\nwarptrace COMMAND --help lists a command's options; --version prints the version,\n"
         "--manual the man page, and --completion bash|zsh|fish|powershell a script for that "
         "shell.\n";
}

int run_entry(const SubcommandEntry& entry, std::vector<std::string> arguments) {
  CLI::App app(entry.summary, "warptrace " + entry.name);
  app.allow_windows_style_options(false);
  app.footer("Examples:\n" + entry.examples);
  app.get_formatter()->column_width(34);
  Cli11Options options(app);
  entry.command->declare(options);

  const auto separator = std::ranges::find(arguments, "--");
  const std::vector<std::string> after(separator == arguments.end() ? separator : separator + 1,
                                       arguments.end());
  arguments.erase(separator, arguments.end());
  std::ranges::reverse(arguments);  // as CLI11 wants them
  try {
    app.parse(arguments);
    options.take_rest(after);
  } catch (const CLI::CallForHelp&) {
    print_result(options.help());
    return 0;
  } catch (const CLI::ParseError& error) {
    throw Error(concat(entry.name, ": ", error.what()),
                concat("See warptrace ", entry.name, " --help"));
  }
  return entry.command->run();
}

}  // namespace

int run_command_line(const std::vector<SubcommandEntry>& commands,
                     std::vector<std::string> arguments) {
  if (arguments.empty()) {
    write_output(Output::kStderr, overview(commands));
    return kExitUsage;
  }
  if (arguments.front() == "help" && arguments.size() > 1) arguments = {arguments[1], "--help"};
  const std::string first = arguments.front();
  if (first == "--help" || first == "-h" || first == "help" || first == "--version") {
    print_result(first == "--version" ? concat("warptrace ", version(), "\n") : overview(commands));
    return 0;
  }
  if (first == "--manual" || first == "--completion") {
    print_result(first == "--manual" ? manual_page(describe(commands), version())
                                     : completion_script(describe(commands), arguments.back()));
    return 0;
  }
  const auto entry = std::ranges::find(commands, first, &SubcommandEntry::name);
  if (entry == commands.end())
    throw Error(concat("there is no command '", first, "'"), "See warptrace --help");
  arguments.erase(arguments.begin());
  return run_entry(*entry, std::move(arguments));
}

}  // namespace warptrace
