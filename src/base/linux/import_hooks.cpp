// Rewrites entries of the global offset table. Unlike LD_PRELOAD, this reaches only the processes
// that load us, and changes nothing about how they start.
#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <span>

#include "base/library.h"

namespace warptrace {
namespace {

#ifdef __aarch64__
constexpr std::uint32_t kCallSlot = R_AARCH64_JUMP_SLOT;
constexpr std::uint32_t kAddressSlot = R_AARCH64_GLOB_DAT;
#else
constexpr std::uint32_t kCallSlot = R_X86_64_JUMP_SLOT;
constexpr std::uint32_t kAddressSlot = R_X86_64_GLOB_DAT;
#endif

template <class T>
T* at(std::uintptr_t address) {
  return reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr): ELF holds integers
}

class LoadedObject {
 public:
  explicit LoadedObject(const dl_phdr_info& info)
      : base_(info.dlpi_addr), segments_(info.dlpi_phdr, info.dlpi_phnum) {}

  bool holds(const void* address) const {
    return segment_at(PT_LOAD, reinterpret_cast<std::uintptr_t>(address)) != nullptr;
  }

  void hook(const std::vector<ImportHook>& hooks) const {
    const auto* symbols = table<Elf64_Sym>(DT_SYMTAB);
    const auto* names = table<char>(DT_STRTAB);
    if (symbols == nullptr || names == nullptr) return;
    // The relative relocations come first, can number millions, and name no symbol.
    for (const auto list : {relocations(DT_JMPREL, DT_PLTRELSZ, 0),
                            relocations(DT_RELA, DT_RELASZ, dynamic(DT_RELACOUNT))}) {
      for (const Elf64_Rela& relocation : list) {
        const auto type = ELF64_R_TYPE(relocation.r_info);
        if (type != kCallSlot && type != kAddressSlot) continue;
        const Elf64_Sym& symbol = symbols[ELF64_R_SYM(relocation.r_info)];
        if (symbol.st_shndx != SHN_UNDEF) continue;
        for (const ImportHook& hook : hooks) {
          if (hook.name == names + symbol.st_name) {
            store(base_ + relocation.r_offset, hook.replacement);
          }
        }
      }
    }
  }

 private:
  const Elf64_Phdr* segment_at(std::uint32_t type, std::uintptr_t address) const {
    for (const Elf64_Phdr& segment : segments_) {
      if (segment.p_type == type && address - (base_ + segment.p_vaddr) < segment.p_memsz) {
        return &segment;
      }
    }
    return nullptr;
  }

  std::uint64_t dynamic(std::int64_t tag) const {
    for (const Elf64_Phdr& segment : segments_) {
      if (segment.p_type != PT_DYNAMIC) continue;
      for (const auto* entry = at<const Elf64_Dyn>(base_ + segment.p_vaddr);
           entry->d_tag != DT_NULL; ++entry) {
        if (entry->d_tag == tag) return entry->d_un.d_val;
      }
    }
    return 0;
  }

  // The loader makes these addresses absolute, except where the dynamic section is read-only.
  template <class T>
  const T* table(std::int64_t tag) const {
    const std::uint64_t address = dynamic(tag);
    if (address == 0) return nullptr;
    return at<const T>(address < base_ ? base_ + address : address);
  }

  std::span<const Elf64_Rela> relocations(std::int64_t tag, std::int64_t size_tag,
                                          std::uint64_t skip) const {
    const auto* first = table<Elf64_Rela>(tag);
    const std::uint64_t count = dynamic(size_tag) / sizeof(Elf64_Rela);
    if (first == nullptr || skip > count) return {};
    return {first + skip, count - skip};
  }

  void store(std::uintptr_t slot, void* value) const {
    const Elf64_Phdr* segment = segment_at(PT_LOAD, slot);
    if (segment == nullptr || (segment->p_flags & PF_W) == 0) return;
    const auto page_size = static_cast<std::uintptr_t>(sysconf(_SC_PAGESIZE));
    const std::uintptr_t page = slot & ~(page_size - 1);
    // The loader seals only whole pages: one that the sealed part ends in stays writable.
    const Elf64_Phdr* sealed = segment_at(PT_GNU_RELRO, slot);
    const bool read_only =
        sealed != nullptr && page + page_size <= base_ + sealed->p_vaddr + sealed->p_memsz;
    if (read_only && mprotect(at<void>(page), page_size, PROT_READ | PROT_WRITE) != 0) return;
    __atomic_store_n(at<void*>(slot), value, __ATOMIC_RELEASE);
    if (read_only) mprotect(at<void>(page), page_size, PROT_READ);
  }

  std::uintptr_t base_;
  std::span<const Elf64_Phdr> segments_;
};

}  // namespace

void hook_imports(const std::vector<ImportHook>& hooks) {
  using Found = std::vector<std::pair<std::string, LoadedObject>>;
  Found objects;
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t /*size*/, void* out) {
        static_cast<Found*>(out)->emplace_back(info->dlpi_name, LoadedObject(*info));
        return 0;
      },
      &objects);
  for (const auto& [name, object] : objects) {
    // Opening it again waits for a load in progress on another thread, and keeps it from leaving.
    void* handle = dlopen(name.empty() ? nullptr : name.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (handle == nullptr) {
      dlerror();
      continue;
    }
    if (!object.holds(hooks.front().replacement)) object.hook(hooks);
    dlclose(handle);
  }
}

}  // namespace warptrace
