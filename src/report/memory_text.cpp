#include "report/memory_text.h"

#include <vector>

#include "base/text.h"
#include "base/unicode.h"
#include "base/units.h"

namespace warptrace {
namespace {

std::string listed(std::vector<std::string> parts) {
  const std::string last = parts.back();
  parts.pop_back();
  return parts.empty() ? last : concat(join(parts, ", "), " and ", last);
}

std::string of_capacity(const MemoryShares& shares) {
  return shares.capacity ? " of " + format_bytes(*shares.capacity) : "";
}

void add_others(const MemoryShares& shares, std::vector<std::string>& parts) {
  if (const std::uint64_t own = shares.libraries + shares.contexts.value_or(0); own > 0)
    parts.push_back(format_bytes(own) +
                    (shares.contexts ? " in contexts and libraries" : " in libraries"));
  if (shares.other_processes.value_or(0) > shares.capacity.value_or(0) / 1000)
    parts.push_back(format_bytes(shares.other_processes.value_or(0)) + " in other processes");
}

}  // namespace

std::string describe_memory(const GpuMemory& gpu) {
  const MemoryShares& peak = gpu.peak;
  std::string text = concat("at most ", format_bytes(peak.live));
  if (!gpu.closed_pool.empty()) {
    text += concat(" allocated", of_capacity(peak), ", which is the size of ", gpu.closed_pool,
                   "'s pool and not its use");
  } else {
    text += concat(peak.live == gpu.most_allocated && peak.cached == 0 ? " allocated" : " live",
                   of_capacity(peak));
  }
  if (gpu.peaks_outside_steps)
    text += concat(" (at ", format_duration(gpu.peak_time), ", outside the steps)");
  std::vector<std::string> parts;
  if (peak.cached > 0) parts.push_back(format_bytes(peak.cached) + " cached");
  add_others(peak, parts);
  if (!parts.empty()) text += ", beside " + listed(parts);
  if (const std::uint64_t growth = gpu.growth_per_step.value_or(0); growth > 0)
    text += concat("; it grows by ", format_bytes(growth), " a step");
  return text;
}

std::string describe_shares(const MemoryShortage& shortage) {
  const MemoryShares& shares = shortage.shares;
  std::vector<std::string> parts = {
      format_bytes(shares.live) +
      (shortage.closed_pool.empty()
           ? " live"
           : concat(" in ", shortage.closed_pool, "'s pool (its size, and not its use)"))};
  if (shares.cached > 0) {
    const std::optional<std::uint64_t> largest = shortage.largest_cached_block;
    parts.push_back(
        concat(format_bytes(shares.cached), " cached but unusable",
               largest ? concat(" (in pieces of up to ", format_bytes(*largest), ")") : ""));
  }
  add_others(shares, parts);
  if (const auto free = shares.free(); free && shares.contexts)
    parts.push_back(concat("about ", format_bytes(*free), " free"));
  return concat(shortage.gpu == kUnknown ? "The GPU" : concat("GPU ", shortage.gpu), " had ",
                listed(parts), shares.capacity ? "," : "", of_capacity(shares), ".");
}

std::string describe_parts(const std::vector<OwnersPart>& parts) {
  std::vector<std::string> texts;
  texts.reserve(parts.size());
  for (const OwnersPart& part : parts)
    texts.push_back(concat(format_bytes(part.bytes), " in ", elide(part.name, 48)));
  return listed(texts);
}

std::span<const LineShare> main_owners(const MemoryShortage& shortage) {
  constexpr std::ptrdiff_t kMaxOwners = 4;
  const auto small = std::ranges::find_if(shortage.owners, [&](const LineShare& owner) {
    return owner.bytes() < shortage.shares.held() / 50 ||
           owner.bytes() < shortage.requested.value_or(0) / 100;
  });
  return {shortage.owners.data(),
          static_cast<std::size_t>(std::min(small - shortage.owners.begin(), kMaxOwners))};
}

void write_shortage(Page& page, const MemoryShortage& shortage) {
  page.put("  ").wrap(describe_shares(shortage), 2);
  const std::span<const LineShare> owners = main_owners(shortage);
  for (std::size_t at = 0; at < owners.size(); ++at) {
    const LineShare& owner = owners[at];
    page.cell(at == 0 ? "  held by" : "", 10, Tone::kAccent).cell(format_bytes(owner.bytes()), 10);
    page.put(owner.label()).end_line();
    if (at == 0 && !shortage.largest_owners_parts.empty())
      page.cell("", 12).wrap("of that, " + describe_parts(shortage.largest_owners_parts), 12);
  }
}

}  // namespace warptrace
