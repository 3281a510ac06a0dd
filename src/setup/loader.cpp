#include "setup/loader.h"

#include <algorithm>

#include "base/spelling.h"
#include "base/text.h"
#include "protocol/facts_names.h"

namespace warptrace::setup {

using facts::Binary;
using facts::folder_of;
using facts::Machine;

Process::Process(const Machine& machine) : machine_(&machine) {
  for (const Binary& binary : machine.binaries) files_.emplace(key(binary.path), &binary);
  if (machine.is_windows()) return;
  const std::string& python = machine.python.executable;
  program_ = file_in(folder_of(python), facts::name_of(python));
  for (const std::string& path : machine.search_path("LD_PRELOAD")) {
    if (const Binary* binary = file_in(folder_of(path), facts::name_of(path)))
      loads_.push_back({facts::name_of(path), binary, Route::kPreload, path});
  }
  load_dependencies(0);
}

void Process::search_like_windows(Strings folders, bool uses_path) {
  added_folders_ = std::move(folders);
  uses_path_ = uses_path;
}

std::string Process::key(const std::string& text) const {
  return machine_->is_windows() ? lower_case(text) : text;
}

const Binary* Process::file_in(const std::string& folder, const std::string& name) const {
  const auto link = machine_->folder_links.find(folder);
  const std::string& real = link == machine_->folder_links.end() ? folder : link->second;
  const auto found = files_.find(key(concat(real, "/", name)));
  return found == files_.end() || found->second->is_32_bit ? nullptr : found->second;
}

// Whatever has this name or soname already serves everyone, wherever it came from.
int Process::index_of(const std::string& name) const {
  const auto found = std::ranges::find_if(loads_, [&](const Load& load) {
    return load.binary != nullptr && (key(load.name) == key(name) || load.binary->soname == name);
  });
  return found == loads_.end() ? -1 : static_cast<int>(found - loads_.begin());
}

Process::Places Process::linux_places(const std::string& name, int caller) const {
  std::vector<const Binary*> chain;
  for (int index = caller; index >= 0; index = at(index).parent) {
    if (at(index).binary != nullptr) chain.push_back(at(index).binary);
  }
  if (program_ != nullptr) chain.push_back(program_);
  Places places;
  const auto add = [&](Route route, const Binary& binary, const Strings& entries) {
    const std::string origin = folder_of(&binary == program_ ? binary.real_path() : binary.path);
    for (const std::string& entry : entries)
      places.emplace_back(route, facts::expand_origin(entry, origin));
  };
  // RPATH is inherited from whoever led here, and RUNPATH is not; a RUNPATH switches RPATH off.
  for (const Binary* binary : chain) {
    if (chain.front()->runpath.empty() && binary->runpath.empty())
      add(Route::kRpath, *binary, binary->rpath);
  }
  for (const std::string& folder : machine_->search_path("LD_LIBRARY_PATH"))
    places.emplace_back(Route::kVariable, folder);
  if (!chain.empty()) add(Route::kRunpath, *chain.front(), chain.front()->runpath);

  const facts::Loader& loader = machine_->loader;
  for (const std::string& path : loader.cache) {
    if (facts::name_of(path) == name) places.emplace_back(Route::kCache, folder_of(path));
  }
  // An image gets its cache when its container starts.
  if (!loader.has_cache && !machine_->system.is_running) {
    for (const std::string& folder : loader.configured) places.emplace_back(Route::kCache, folder);
  }
  for (const std::string& folder : loader.default_folders)
    places.emplace_back(Route::kSystem, folder);
  if (machine_->system.os == Os::kWsl) places.emplace_back(Route::kSystem, "/usr/lib/wsl/lib");
  return places;
}

Process::Places Process::windows_places(int caller) const {
  Places places;
  if (caller >= 0 && at(caller).binary != nullptr)
    places.emplace_back(Route::kOwnFolder, folder_of(at(caller).binary->path));
  places.emplace_back(Route::kOwnFolder, folder_of(machine_->python.executable));
  for (const std::string& folder : added_folders_) places.emplace_back(Route::kOwnFolder, folder);
  for (const std::string& folder : machine_->loader.default_folders) {
    if (uses_path_ || folder.ends_with("32")) places.emplace_back(Route::kSystem, folder);
  }
  if (!uses_path_) return places;
  for (const std::string& folder : machine_->search_path("PATH"))
    places.emplace_back(Route::kVariable, folder);
  return places;
}

int Process::search(const std::string& name, int caller) {
  if (const int loaded = index_of(name); loaded >= 0) return loaded;
  Load load{.name = name, .parent = caller};
  for (const auto& [route, folder] :
       machine_->is_windows() ? windows_places(caller) : linux_places(name, caller)) {
    if (const Binary* binary = file_in(folder, name)) {
      load = {name, binary, route, folder, caller};
      break;
    }
  }
  const auto failed = std::ranges::find(loads_, name, &Load::name);
  if (load.binary == nullptr && failed != loads_.end())
    return static_cast<int>(failed - loads_.begin());
  loads_.push_back(std::move(load));
  return static_cast<int>(loads_.size()) - 1;
}

// Breadth first, as ld.so does it. The order decides whose search path finds a shared dependency.
void Process::load_dependencies(std::size_t first) {
  for (std::size_t index = first; index < loads_.size(); ++index) {
    const Binary* binary = loads_[index].binary;
    if (binary == nullptr) continue;
    for (const std::string& name : binary->needed) search(name, static_cast<int>(index));
  }
}

int Process::open_path(const std::string& path) {
  const std::string name = facts::name_of(path);
  const Binary* binary = file_in(folder_of(path), name);
  const auto same = std::ranges::find_if(loads_, [&](const Load& load) {
    return binary != nullptr && load.binary != nullptr &&
           load.binary->real_path() == binary->real_path();
  });
  if (same != loads_.end()) return static_cast<int>(same - loads_.begin());
  const std::size_t index = loads_.size();
  loads_.push_back(
      {name, binary, index_of(name) < 0 ? Route::kByPath : Route::kSpare, folder_of(path)});
  load_dependencies(index);
  return static_cast<int>(index);
}

int Process::open_name(const std::string& name, int caller) {
  const std::size_t first = loads_.size();
  const int index = search(name, caller);
  load_dependencies(first);
  return index;
}

const facts::MissingSymbol* Process::missing_symbol(const Binary& binary) const {
  const auto missing = std::ranges::find_if(binary.lacks, [&](const facts::MissingSymbol& symbol) {
    return std::ranges::any_of(loads_, [&](const Load& load) {
      return load.binary != nullptr && load.binary->path == symbol.wanted_by;
    });
  });
  return missing == binary.lacks.end() ? nullptr : &*missing;
}

bool Process::has_failed() const {
  return std::ranges::any_of(loads_, [&](const Load& load) {
    return load.binary == nullptr ? !facts::nvidia_library(load.name).empty()
                                  : missing_symbol(*load.binary) != nullptr;
  });
}

bool is_in_wheel(const Machine& machine, const Binary& binary) {
  const auto lies_in = [&](const std::string& site) {
    return facts::is_within(binary.path, site + "/nvidia") ||
           facts::is_within(binary.path, site + "/torch");
  };
  return std::ranges::any_of(machine.python.folders, [&](const std::string& site) {
    const auto link = machine.folder_links.find(site);
    return lies_in(link == machine.folder_links.end() ? site : link->second);
  });
}

bool is_stub(const Binary& binary) {
  return contains(binary.path, "/stubs/") || contains(binary.target, "/stubs/");
}

std::string describe_route(const Machine& machine, const Process& process, const Load& load) {
  const std::string entry = machine.is_windows() ? replace_all(load.entry, "/", "\\") : load.entry;
  const std::string asker = load.parent < 0 ? "Python" : process.at(load.parent).name;
  if (load.binary == nullptr) return "not found for " + asker;
  switch (load.route) {
    case Route::kByPath:
      return "the framework's own preloading";
    case Route::kSpare:
      return "preloaded, but too late to be used";
    case Route::kPreload:
      return "LD_PRELOAD";
    case Route::kRpath:
      return concat("the RPATH that applies to ", asker);
    case Route::kVariable:
      return concat("the entry ", entry, " of ", machine.library_variable());
    case Route::kRunpath:
      return concat("the RUNPATH of ", asker);
    case Route::kCache:
      return concat("ld.so.cache, which lists ", entry);
    case Route::kSystem:
      return concat("the system's folder ", entry);
    default:
      return concat("the folder ", entry, ", which Python or the framework adds");
  }
}

}  // namespace warptrace::setup
