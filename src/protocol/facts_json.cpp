// Each struct lists its members once, in members(); writing, reading and anonymising walk that.
// A key is never renamed or given another meaning: saved facts must open in every later release.
#include <algorithm>
#include <array>
#include <set>
#include <tuple>
#include <type_traits>

#include "base/error.h"
#include "base/json_value.h"
#include "base/json_writer.h"
#include "base/spelling.h"
#include "base/text.h"
#include "protocol/facts.h"
#include "protocol/facts_names.h"

namespace warptrace::facts {
namespace {

constexpr std::string_view kFormat = "warptrace-facts";
constexpr int kVersion = 1;

constexpr auto names_of(Os) { return std::array{"linux", "wsl", "windows"}; }
constexpr auto names_of(Trial::Outcome) {
  return std::array{"not-tried", "works", "no-library", "fails", "hangs", "crashes"};
}

void members(System& system, auto&& visit) {
  visit("os", system.os);
  visit("description", system.description);
  visit("distributions", system.distributions);
  visit("is_running", system.is_running);
  visit("is_container", system.is_container);
  visit("is_wsl1", system.is_wsl1);
  visit("user", system.user);
  visit("host", system.host);
  visit("release", system.release);
  visit("architecture", system.architecture);
  visit("glibc", system.glibc);
}

void members(Gpu& gpu, auto&& visit) {
  visit("name", gpu.name);
  visit("capability", gpu.capability);
  visit("pci_id", gpu.pci_id);
}

void members(Trial& trial, auto&& visit) {
  visit("outcome", trial.outcome);
  visit("error", trial.error);
  visit("message", trial.message);
  visit("cuda", trial.cuda);
  visit("driver", trial.driver);
  visit("gpus", trial.gpus);
}

void members(Driver& driver, auto&& visit) {
  visit("loaded_module", driver.loaded_module);
  visit("module_on_disk", driver.module_on_disk);
  visit("nouveau_is_loaded", driver.nouveau_is_loaded);
  visit("has_secure_boot", driver.has_secure_boot);
  visit("device_files", driver.device_files);
  visit("packages", driver.packages);
  visit("trial", driver.trial);
  visit("module_kernel", driver.module_kernel);
  visit("module_sources", driver.module_sources);
  visit("is_open_module", driver.is_open_module);
  visit("lets_user_profile", driver.lets_user_profile);
  visit("has_mig_instances", driver.has_mig_instances);
}

void members(MissingSymbol& missing, auto&& visit) {
  visit("symbol", missing.symbol);
  visit("wanted_by", missing.wanted_by);
}

void members(Import& wanted, auto&& visit) {
  visit("symbol", wanted.symbol);
  visit("version", wanted.version);
  visit("library", wanted.library);
  visit("providers", wanted.providers);
}

void members(Binary& binary, auto&& visit) {
  visit("path", binary.path);
  visit("target", binary.target);
  visit("version", binary.version);
  visit("is_32_bit", binary.is_32_bit);
  visit("soname", binary.soname);
  visit("needed", binary.needed);
  visit("rpath", binary.rpath);
  visit("runpath", binary.runpath);
  visit("lacks", binary.lacks);
  visit("imports", binary.imports);
  visit("opens", binary.opens);
  visit("damage", binary.damage);
}

void members(Loader& loader, auto&& visit) {
  visit("has_cache", loader.has_cache);
  visit("cache", loader.cache);
  visit("configured", loader.configured);
  visit("default_folders", loader.default_folders);
  visit("has_all_libraries", loader.has_all_libraries);
}

void members(Toolkit& toolkit, auto&& visit) {
  visit("root", toolkit.root);
  visit("aliases", toolkit.aliases);
  visit("version", toolkit.version);
  visit("kind", toolkit.kind);
  visit("nvcc", toolkit.nvcc);
  visit("library_folders", toolkit.library_folders);
  visit("cupti_folder", toolkit.cupti_folder);
  visit("newest_gcc", toolkit.newest_gcc);
  visit("newest_clang", toolkit.newest_clang);
  visit("oldest_msvc", toolkit.oldest_msvc);
  visit("newest_msvc", toolkit.newest_msvc);
  visit("has_math_header", toolkit.has_math_header);
  visit("newest_glibc", toolkit.newest_glibc);
}

void members(Compiler& compiler, auto&& visit) {
  visit("kind", compiler.kind);
  visit("version", compiler.version);
  visit("path", compiler.path);
  visit("is_default", compiler.is_default);
}

void members(Pin& pin, auto&& visit) {
  visit("name", pin.name);
  visit("specifier", pin.specifier);
  visit("is_optional", pin.is_optional);
}

void members(Package& package, auto&& visit) {
  visit("name", package.name);
  visit("version", package.version);
  visit("installer", package.installer);
  visit("folder", package.folder);
  visit("build", package.build);
  visit("pins", package.pins);
  visit("binaries", package.binaries);
  visit("variant", package.variant);
  visit("lost_files", package.lost_files);
  visit("is_direct", package.is_direct);
}

void members(Framework& framework, auto&& visit) {
  visit("name", framework.name);
  visit("package", framework.package);
  visit("has_cuda", framework.has_cuda);
  visit("cuda", framework.cuda);
  visit("cudnn", framework.cudnn);
  visit("architectures", framework.architectures);
  visit("binaries", framework.binaries);
  visit("preloads", framework.preloads);
}

void members(SharedFile& file, auto&& visit) {
  visit("path", file.path);
  visit("owners", file.owners);
  visit("written_by", file.written_by);
}

void members(Python& python, auto&& visit) {
  visit("executable", python.executable);
  visit("version", python.version);
  visit("conda_prefix", python.conda_prefix);
  visit("folders", python.folders);
  visit("packages", python.packages);
  visit("frameworks", python.frameworks);
  visit("shared_files", python.shared_files);
  visit("made_by", python.made_by);
  visit("is_managed", python.is_managed);
}

void members(Machine& machine, auto&& visit) {
  visit("system", machine.system);
  visit("environment", machine.environment);
  visit("gpus", machine.gpus);
  visit("driver", machine.driver);
  visit("toolkits", machine.toolkits);
  visit("compilers", machine.compilers);
  visit("python", machine.python);
  visit("loader", machine.loader);
  visit("binaries", machine.binaries);
  visit("folder_links", machine.folder_links);
  visit("notes", machine.notes);
}

using Map = std::map<std::string, std::string>;
template <class Value, class... Types>
concept OneOf = (std::same_as<Value, Types> || ...);
template <class Value>
concept List = std::same_as<Value, std::vector<typename Value::value_type>>;

// What is absent reads as empty, so empty values need not be written.
template <class Value>
bool is_empty(const Value& value) {
  if constexpr (OneOf<Value, std::string, Map> || List<Value>) {
    return value.empty();
  } else if constexpr (OneOf<Value, Version, int, std::optional<bool>>) {
    return !value;
  } else {
    return false;
  }
}

template <class Value>
void write(JsonWriter& json, Value& value);

void write_members(JsonWriter& json, auto& value) {
  members(value, [&](std::string_view name, auto& member) {
    if (!is_empty(member)) write(json.key(name), member);
  });
}

template <class Value>
void write(JsonWriter& json, Value& value) {
  if constexpr (OneOf<Value, std::string, int, bool, std::optional<bool>>) {
    json.value(value);
  } else if constexpr (std::same_as<Value, Version>) {
    json.value(value.text());
  } else if constexpr (std::is_enum_v<Value>) {
    json.value(names_of(value)[static_cast<std::size_t>(value)]);
  } else if constexpr (std::same_as<Value, Map>) {
    json.object([&] {
      for (const auto& [name, text] : value) json.field(name, text);
    });
  } else if constexpr (List<Value>) {
    json.array([&] {
      for (auto& item : value) write(json, item);
    });
  } else {
    json.object([&] { write_members(json, value); });
  }
}

void require(const JsonValue& json, JsonValue::Kind kind, std::string_view name) {
  constexpr std::string_view kNames[] = {"null",     "true or false", "a number",
                                         "a string", "a list",        "an object"};
  if (json.kind == kind) return;
  throw Error(concat("'", name, "' is not ", kNames[static_cast<std::size_t>(kind)]));
}

template <class Value>
void read(const JsonValue& json, std::string_view name, Value& value) {
  using enum JsonValue::Kind;
  if (json.kind == kNull) return;
  if constexpr (OneOf<Value, std::string, Version>) {
    require(json, kString, name);
    value = Value(json.text);
  } else if constexpr (OneOf<Value, bool, std::optional<bool>>) {
    require(json, kBoolean, name);
    value = json.text == "true";
  } else if constexpr (std::same_as<Value, int>) {
    require(json, kNumber, name);
    value = Version(json.text).major_part();
  } else if constexpr (std::is_enum_v<Value>) {
    const auto names = names_of(value);
    const auto found = std::ranges::find(names, json.text);
    if (found == names.end()) throw Error(concat("'", name, "' cannot be '", json.text, "'"));
    value = static_cast<Value>(found - names.begin());
  } else if constexpr (std::same_as<Value, Map>) {
    require(json, kObject, name);
    for (const JsonValue& item : json.items) read(item, name, value[item.key]);
  } else if constexpr (List<Value>) {
    require(json, kArray, name);
    for (const JsonValue& item : json.items) read(item, name, value.emplace_back());
  } else {
    require(json, kObject, name);
    members(value, [&](std::string_view key, auto& member) { read(json[key], key, member); });
  }
}

template <class Value>
void each_string(Value& value, const auto& visit) {
  if constexpr (std::same_as<Value, std::string>) {
    visit(value);
  } else if constexpr (std::same_as<Value, Map>) {
    Map changed;
    for (std::pair<std::string, std::string> entry : value) {
      if (contains(entry.first, "/")) visit(entry.first);
      visit(entry.second);
      changed.insert(std::move(entry));
    }
    value = std::move(changed);
  } else if constexpr (List<Value>) {
    for (auto& item : value) each_string(item, visit);
  } else if constexpr (std::is_aggregate_v<Value>) {
    members(value, [&](std::string_view /*name*/, auto& member) { each_string(member, visit); });
  }
}

constexpr std::string_view kHomes[] = {"/home/", "/users/", "\\users\\"};

// Replaces `word` in any case, where it follows `prefix` and is no part of a longer word.
void replace_word(std::string& text, std::string_view prefix, const std::string& word,
                  const std::string& replacement) {
  const std::string wanted = concat(prefix, word);
  const std::string lower = lower_case(text);
  std::string result;
  std::size_t copied = 0;
  for (std::size_t at = lower.find(wanted); at != std::string::npos;
       at = lower.find(wanted, at + wanted.size())) {
    const std::size_t start = at + prefix.size();
    const std::size_t end = at + wanted.size();
    if ((start > 0 && is_alphanumeric(text[start - 1])) || is_alphanumeric(text[end])) continue;
    result += text.substr(copied, start - copied) + replacement;
    copied = end;
  }
  text = result + text.substr(copied);
}

void remove_uuids(std::string& text) {
  constexpr std::string_view kShape = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
  const auto fits = [](char shape, char letter) {
    return shape == '-' ? letter == '-' : contains("0123456789abcdefABCDEF", {&letter, 1});
  };
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::string_view rest = std::string_view(text).substr(at);
    const auto length =
        static_cast<std::size_t>(std::ranges::mismatch(kShape, rest, fits).in1 - kShape.begin());
    // CUDA_VISIBLE_DEVICES may give only the front of one.
    const std::string_view before = std::string_view(text).substr(0, at);
    if (length == kShape.size() || before.ends_with("GPU-") || before.ends_with("MIG-"))
      text.replace(at, length, kShape.substr(0, length));
  }
}

// Accounts are often named after the OS or the vendor. Such a word says nothing of the person, and
// the rules need it, so it goes only where it names a home folder.
bool is_common_word(const std::string& word) {
  constexpr std::string_view kWords =
      " root admin user nvidia cuda gpu ubuntu debian centos fedora rhel arch linux wsl windows "
      "conda python pip uv torch pytorch jax tensorflow cupy onnxruntime gcc clang msvc system "
      "toolkit dev usr lib bin opt local home compat stubs cu sm so ";
  const bool may_be_a_version = word.size() < 5 && is_digit(word[0]);
  return word.size() < 2 || may_be_a_version || contains(kWords, concat(" ", word, " "));
}

void convert_missing_symbols(std::vector<Binary>& binaries) {
  std::map<std::string, Binary*> by_path;
  std::multimap<std::string, const Binary*> by_name;
  for (Binary& binary : binaries) {
    by_path[binary.path] = &binary;
    by_name.emplace(name_of(binary.path), &binary);
  }
  std::set<std::pair<std::string, std::string>> done;
  for (const Binary& copy : binaries) {
    for (const MissingSymbol& missing : copy.lacks) {
      Import wanted{.symbol = missing.symbol, .library = name_of(copy.path)};
      if (!by_path.contains(missing.wanted_by) ||
          !done.emplace(missing.wanted_by, wanted.library).second)
        continue;
      for (auto [other, end] = by_name.equal_range(wanted.library); other != end; ++other) {
        if (std::ranges::count(other->second->lacks, missing.wanted_by,
                               &MissingSymbol::wanted_by) == 0)
          wanted.providers.push_back(other->second->path);
      }
      by_path[missing.wanted_by]->imports.push_back(wanted);
    }
  }
  for (Binary& binary : binaries) binary.lacks.clear();
}

}  // namespace

std::string to_json(const Machine& machine) {
  Machine copy = machine;  // members() hands out references that can be changed
  JsonWriter json;
  json.object([&] {
    json.field("format", kFormat);
    json.field("version", kVersion);
    write_members(json, copy);
  });
  return json.text();
}

Machine from_json(std::string_view text) {
  const std::string decoded = decode_text(text);
  std::string_view body = decoded;
  // As it is copied out of a bug report.
  if (trim(body).starts_with("```")) {
    body = text_after(trim(body), "\n");
    body = body.substr(0, body.rfind("```"));
  }
  const JsonValue json = JsonValue::parse(body);
  if (json["format"].text != kFormat) throw Error("it holds no saved facts");
  const int version = Version(json["version"].text).major_part();
  if (version == 0) throw Error("it states no version");
  if (version > kVersion) {
    throw Error(concat("its format is version ", version, ", and this program reads ", kVersion),
                "Update warptrace.");
  }
  Machine machine;
  read(json, "facts", machine);
  convert_missing_symbols(machine.binaries);
  return machine;
}

Machine anonymous(Machine machine) {
  const std::string host = lower_case(std::exchange(machine.system.host, {}));
  std::set<std::string, std::greater<>> users = {
      lower_case(std::exchange(machine.system.user, {}))};
  each_string(machine, [&](const std::string& text) {
    const std::string lower = lower_case(text);
    for (const std::string_view home : kHomes) {
      for (auto rest = text_after(lower, home); !rest.empty(); rest = text_after(rest, home))
        users.emplace(rest.substr(0, rest.find_first_of("/\\:;")));
    }
  });
  std::erase_if(users, [](const std::string& user) { return user.empty() || user == "user"; });
  // Machines are often named after their GPU.
  const std::pair gpus(machine.gpus, machine.driver.trial.gpus);
  each_string(machine, [&](std::string& text) {
    remove_uuids(text);
    for (const std::string& name : {host, host.substr(0, host.find('.'))}) {
      if (!is_common_word(name)) replace_word(text, "", name, "host");
    }
    int number = 0;
    for (const std::string& user : users) {
      const std::string alias = concat("user", ++number);
      for (const std::string_view home : kHomes) replace_word(text, home, user, alias);
      if (!is_common_word(user)) replace_word(text, "", user, alias);
    }
  });
  std::tie(machine.gpus, machine.driver.trial.gpus) = gpus;
  return machine;
}

}  // namespace warptrace::facts
