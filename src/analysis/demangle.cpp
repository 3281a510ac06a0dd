#include "analysis/demangle.h"

#include <cstddef>
#include <exception>
#include <optional>

#include "base/text.h"

// The demangler behind __cxa_demangle, from libsupc++. It hands its text out in pieces, and keeps
// all its state on the stack, so it can be stopped half way.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" int __gcclibcxx_demangle_callback(const char* mangled,
                                             void (*take)(const char*, std::size_t, void*),
                                             void* user);

namespace warptrace {
namespace {

// A mangled name refers back to its own parts, so its plain form can double with every 10 bytes.
constexpr std::size_t kMaxPlainBytes = std::size_t{64} << 10;

constexpr std::size_t kMaxMangledBytes = 1024;  // the demangler's own limit, for its stack's sake

class TooLong : public std::exception {};

// Throws TooLong.
std::optional<std::string> plain_form(const std::string& mangled) {
  const auto take = [](const char* piece, std::size_t size, void* out) {
    if (static_cast<std::string*>(out)->append(piece, size).size() > kMaxPlainBytes)
      throw TooLong();
  };
  std::string plain;
  if (__gcclibcxx_demangle_callback(mangled.c_str(), take, &plain) != 0) return std::nullopt;
  return plain;
}

// For a pack expansion ("Dp"), the demangler searches the whole type before it prints any of it. So
// first it gets the name with qualifiers in their place, for which it only prints.
std::optional<std::string> quick_plain_form(const std::string& mangled) {
  if (contains(mangled, "Dp")) plain_form(replace_all(mangled, "Dp", "rV"));
  return plain_form(mangled);
}

// CUTLASS's names are often over the limit. Up to the end of a list ("E"), such a name is one too,
// once the lists still open are closed. The rest stays mangled, and keeps kernels apart.
std::optional<std::string> partly_plain_form(std::string_view mangled) {
  constexpr std::size_t kMostOpenLists = 32;
  // A cut inside a word or a lambda's name cannot be closed, so earlier ones are tried too.
  for (std::size_t most = kMaxMangledBytes - kMostOpenLists; most > kMostOpenLists; most /= 2) {
    const std::size_t cut = mangled.rfind("EE", most);
    if (cut == std::string_view::npos) break;
    for (std::size_t open = 1; open <= kMostOpenLists; ++open) {
      if (auto plain = quick_plain_form(concat(mangled.substr(0, cut), std::string(open, 'E'))))
        return plain->insert(plain->find_last_not_of(">) ") + 1,
                             concat("...", mangled.substr(cut)));
    }
  }
  return std::nullopt;
}

}  // namespace

std::string demangle(std::string_view name) {
  std::string mangled(name);
  if (!name.starts_with("_Z")) return mangled;
  try {
    return (name.size() > kMaxMangledBytes ? partly_plain_form(name) : quick_plain_form(mangled))
        .value_or(mangled);
  } catch (const TooLong&) {
    return mangled;
  }
}

}  // namespace warptrace
