#pragma once

#include <cstdint>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "base/file.h"
#include "base/version.h"

namespace warptrace::probe {

// What the loader reads from a program or a library.
struct Linkage {
  bool is_32_bit = false;
  std::string soname;
  std::vector<std::string> needed;
  std::vector<std::string> rpath;
  std::vector<std::string> runpath;
  Version file_version;  // a DLL's
};

struct Symbols {
  struct Import {
    std::string name;
    std::string library;  // "" unless the symbol has a version, which names one
  };
  std::vector<Import> imports;  // without the weak ones
  std::set<std::string> exports;
};

// An ELF or PE file, of which only a few small parts are ever read. The file may be damaged or
// hostile: then the methods throw Error.
class BinaryFile {
 public:
  static std::unique_ptr<BinaryFile> open(File file);
  virtual ~BinaryFile() = default;

  virtual Linkage linkage() = 0;
  // C's symbols only. A DLL has none here, since its name tells its version.
  virtual Symbols symbols() = 0;
  // The section that holds string literals.
  virtual std::string constants() = 0;

  [[noreturn]] static void refuse_damage();

 protected:
  // Fewer bytes where the file ends first, and never more than 64 MiB.
  static std::string read_up_to(File& file, std::uint64_t offset, std::uint64_t size);

 private:
  static std::unique_ptr<BinaryFile> open_elf(File file);
  static std::unique_ptr<BinaryFile> open_pe(File file);
};

}  // namespace warptrace::probe
