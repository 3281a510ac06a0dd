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

}  // namespace

std::string demangle(std::string_view name) {
  std::string mangled(name);
  if (!name.starts_with("_Z")) return mangled;
  try {
    // For a pack expansion ("Dp"), the demangler searches the whole type before it prints any of
    // it. So first it gets the name with qualifiers in their place, for which it only prints.
    if (contains(name, "Dp")) plain_form(replace_all(mangled, "Dp", "rV"));
    return plain_form(mangled).value_or(mangled);
  } catch (const TooLong&) {
    return mangled;
  }
}

}  // namespace warptrace
