#include "target/stacks/linux/python_finder.h"

#include <algorithm>

#include "base/text.h"
#include "symbols/elf_file.h"
#include "target/stacks/linux/proc_files.h"

namespace warptrace {

// Only Python's own. Empty if the file cannot be read.
PythonFinder::Exports PythonFinder::read_exports(const std::string& path) try {
  File file(path, File::Mode::kRead);
  const ElfFile elf(file);
  const ElfFile::Section* table = elf.find(".dynsym");
  const std::vector<elf::SegmentHeader> segments = elf.segments();
  const auto first =
      std::ranges::find(segments, elf::SegmentHeader::kLoad, &elf::SegmentHeader::type);
  if (table == nullptr || table->link >= elf.sections().size() || first == segments.end())
    return {};
  const std::string names = elf.read(elf.sections()[table->link]);
  Exports exports;
  for (const elf::SymbolEntry& symbol :
       elf.read_entries<elf::SymbolEntry>(table->offset, table->size / sizeof(elf::SymbolEntry))) {
    const std::string_view name = string_at(names, symbol.name);
    if (symbol.is_defined() && (name.starts_with("Py") || name.starts_with("_Py")))
      exports[std::string(name)] = {symbol.value - (first->address - first->offset), symbol.size};
  }
  return exports;
} catch (const Error&) {
  return {};
}

std::optional<FoundPython> PythonFinder::find(std::uint32_t pid, const Memory& memory) {
  const std::string folder = concat("/proc/", pid);
  const std::string program = read_proc_link(folder + "/exe");
  const std::string maps = read_proc_file(folder + "/maps");
  // The program's come first, as for the loader: it has its own copies of some of libpython's data.
  std::vector<std::pair<Address, const Exports*>> homes;
  for (const std::string_view row : split(maps, '\n')) {
    const std::string path(row.substr(std::min(row.find('/'), row.size())));
    if (path.empty() || (path != program && !contains(path, "/libpython3"))) continue;
    const std::vector<std::string_view> fields = split(row, ' ');  // range, rights, offset, ...
    if (fields.size() < 6 || fields[2] != "00000000") continue;
    const auto [file, is_new] = by_file_.try_emplace(concat(fields[3], " ", fields[4]));
    if (is_new) file->second = read_exports(path == program ? folder + "/exe" : path);
    Address start = 0;
    std::from_chars(row.data(), row.data() + row.size(), start, 16);
    homes.emplace(path == program ? homes.begin() : homes.end(), start, &file->second);
  }
  const auto symbol_named = [&](std::string_view name) -> Symbol {
    for (const auto& [start, exports] : homes) {
      if (const auto found = exports->find(name); found != exports->end())
        return {start + found->second.offset, found->second.size};
    }
    return {};
  };
  // While the loader is still mapping the file, its data is not there yet.
  const Symbol state = symbol_named("_PyRuntime");
  const Address code_type = symbol_named("PyCode_Type").offset;
  const Address metatype = symbol_named("PyType_Type").offset;
  if (state.offset == 0 || (memory.value(code_type + 8) != metatype &&
                            memory.value(code_type + 24) != metatype))  // if free-threaded
    return std::nullopt;
  const auto runtime =
      python::find_runtime([&](const char* name) { return symbol_named(name).offset; }, memory);
  return runtime ? std::optional(FoundPython{*runtime, state.size}) : std::nullopt;
}

}  // namespace warptrace
