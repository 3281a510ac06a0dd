#include "debug/live/source_mirror.h"

#include <algorithm>

#include "base/file.h"
#include "base/file_attributes.h"
#include "base/paths.h"
#include "base/temporary_directory.h"
#include "base/text.h"
#include "base/whole_files.h"
#include "debug/live/gdb_words.h"
#include "symbols/elf_file.h"

namespace warptrace {
namespace {

constexpr Time kListingTimeout = 120 * kSecond;
// With sources to be looked for there, the debugger gives their paths as they were built.
constexpr std::string_view kNowhere = "/dev/null/nowhere";

bool is_source(std::string_view path) {
  constexpr std::string_view kEndings[] = {".cu",  ".cuh", ".c",   ".cc",  ".cpp", ".cxx",
                                           ".h",   ".hh",  ".hpp", ".hxx", ".inl", ".inc",
                                           ".cuf", ".f90", ".F90", ".rs"};
  return std::ranges::any_of(kEndings, [&](auto ending) { return path.ends_with(ending); });
}

// Where a program's debug information keeps the names of its files.
std::string names_in(const std::string& program) {
  std::string names;
  try {
    File file(program, File::Mode::kRead);
    const ElfFile elf(file);
    for (const char* name : {".debug_line_str", ".debug_line"}) {
      if (const ElfFile::Section* section = elf.find(name)) names += elf.read(*section);
    }
  } catch (const Error&) {
    return {};
  }
  return names;
}

std::set<std::string> sources_of(Machine& target, const std::string& debugger,
                                 const std::string& program_here,
                                 const std::string& program_there) {
  const std::string listing =
      target
          .run_and_capture(
              {.words = {debugger, "-nx", "-batch", "-ex",
                         concat("set substitute-path / ", kNowhere), "-ex",
                         "interpreter-exec mi -file-list-exec-source-files", program_there}},
              kListingTimeout)
          .output;
  // The target does not get to ask for other files than the program's own sources.
  const std::string names = names_in(program_here);
  constexpr std::string_view kKey = "fullname=";
  std::set<std::string> files;
  for (std::string_view rest = listing; contains(rest, kKey);) {
    rest.remove_prefix(rest.find(kKey) + kKey.size());
    std::string path = pop_mi_word(rest);
    if (path.starts_with(kNowhere)) path.erase(0, kNowhere.size());
    if (path.starts_with('/') && is_source(path) && contains(names, file_name(path) + '\0'))
      files.insert({path, real_path(path)});  // an IDE uses the latter
  }

  // The host's debug information leaves out files that hold only device code.
  std::set<std::string> folders = {parent_path(real_path(program_here)), real_path(".")};
  for (const std::string& file : files) {
    if (file.ends_with(".cu")) folders.insert(parent_path(file));
  }
  for (const std::string& folder : folders) {
    for (const std::string& name : list_directory(folder)) {
      if (name.ends_with(".cu") || name.ends_with(".cuh")) files.insert(concat(folder, "/", name));
    }
  }
  std::erase_if(files, [](const std::string& path) { return !is_regular_file(path); });
  return files;
}

bool climbs_above_the_root(std::string_view path) {
  int depth = 0;
  for (const std::string_view part : split(path, '/')) {
    if (part != ".") depth += part == ".." ? -1 : 1;
    if (depth < 0) return true;
  }
  return false;
}

}  // namespace

SourceMirror mirror_sources(Machine& target, const std::string& debugger,
                            const std::string& program_here, const std::string& program_there) {
  SourceMirror mirror{.files = sources_of(target, debugger, program_here, program_there)};
  std::erase_if(mirror.files, climbs_above_the_root);
  if (mirror.files.empty()) return mirror;
  const TemporaryDirectory folder;
  const std::string root = folder.path() + "/sources";
  for (const std::string& path : mirror.files) {
    make_folders(parent_path(root + path));
    File(root + path, File::Mode::kWrite).write(read_file(path));
  }
  mirror.root = target.upload(root);
  return mirror;
}

}  // namespace warptrace
