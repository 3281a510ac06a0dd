// Rewrites entries of the global offset table and of the dynamic symbol table. Unlike LD_PRELOAD,
// this reaches only the processes that load us, and changes nothing about how they start.
#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <functional>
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

  void hook_imports(Redirect redirect) const {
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
        if (void* replacement = redirect(names + symbol.st_name))
          store(base_ + relocation.r_offset, reinterpret_cast<std::uintptr_t>(replacement));
      }
    }
  }

  // The loader adds the library's base to a symbol's value, and the sum may wrap around.
  void hook_exports(Redirect redirect) const {
    const auto* symbols = table<Elf64_Sym>(DT_SYMTAB);
    const auto* names = table<char>(DT_STRTAB);
    if (symbols == nullptr || names == nullptr) return;
    for (const Elf64_Sym& symbol : std::span(symbols, symbol_count())) {
      if (symbol.st_shndx == SHN_UNDEF || ELF64_ST_TYPE(symbol.st_info) != STT_FUNC) continue;
      if (void* replacement = redirect(names + symbol.st_name)) {
        store(reinterpret_cast<std::uintptr_t>(&symbol.st_value),
              reinterpret_cast<std::uintptr_t>(replacement) - base_);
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

  // Only the hash tables tell. In GNU's, the last symbol ends the chain that starts last.
  std::size_t symbol_count() const {
    if (const auto* hash = table<std::uint32_t>(DT_HASH)) return hash[1];
    const auto* hash = table<std::uint32_t>(DT_GNU_HASH);
    if (hash == nullptr || hash[0] == 0) return 0;
    const std::uint32_t first_hashed = hash[1];
    const std::span buckets(hash + 4 + std::size_t{2} * hash[2], hash[0]);
    const std::uint32_t* chains = buckets.data() + buckets.size();
    std::uint32_t last = std::ranges::max(buckets);
    if (last < first_hashed) return first_hashed;
    while ((chains[last - first_hashed] & 1) == 0) ++last;
    return last + 1;
  }

  void store(std::uintptr_t slot, std::uintptr_t value) const {
    const Elf64_Phdr* segment = segment_at(PT_LOAD, slot);
    if (segment == nullptr) return;
    const auto page_size = static_cast<std::uintptr_t>(sysconf(_SC_PAGESIZE));
    const std::uintptr_t page = slot & ~(page_size - 1);
    // The loader seals only whole pages: one that the sealed part ends in stays writable.
    const Elf64_Phdr* sealed = segment_at(PT_GNU_RELRO, slot);
    const bool read_only =
        (segment->p_flags & PF_W) == 0 ||
        (sealed != nullptr && page + page_size <= base_ + sealed->p_vaddr + sealed->p_memsz);
    // Other threads may be running code on the same page.
    const int usual = PROT_READ | ((segment->p_flags & PF_X) != 0 ? PROT_EXEC : 0);
    if (read_only && mprotect(at<void>(page), page_size, usual | PROT_WRITE) != 0) return;
    __atomic_store_n(at<std::uintptr_t>(slot), value, __ATOMIC_RELEASE);
    if (read_only) mprotect(at<void>(page), page_size, usual);
  }

  std::uintptr_t base_;
  std::span<const Elf64_Phdr> segments_;
};

void for_each_loaded_object(const std::function<void(const LoadedObject&)>& visit) {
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
    visit(object);
    dlclose(handle);
  }
}

}  // namespace

void hook_imports(Redirect redirect) {
  for_each_loaded_object([redirect](const LoadedObject& object) {
    if (!object.holds(reinterpret_cast<void*>(redirect))) object.hook_imports(redirect);
  });
}

void hook_exports(const void* address, Redirect redirect) {
  for_each_loaded_object([=](const LoadedObject& object) {
    if (object.holds(address)) object.hook_exports(redirect);
  });
}

}  // namespace warptrace
