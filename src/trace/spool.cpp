#include "trace/spool.h"

#include <type_traits>

#include "base/error.h"
#include "base/text.h"

namespace warptrace {
namespace {

// Each field as "name=value" and a NUL, which no value can hold.
template <class Settings, class Visit>
void for_each_field(Settings& settings, const Visit& visit) {
  visit("wall_origin", settings.clock.wall_origin);
  visit("monotonic_origin", settings.clock.monotonic_origin);
  visit("cycle_origin", settings.clock.cycle_origin);
  visit("nanoseconds_per_cycle", settings.clock.nanoseconds_per_cycle);
  visit("delay", settings.delay);
  visit("duration", settings.duration);
  visit("range", settings.range);
  visit("standby", settings.standby);
  visit("calls", settings.calls);
  visit("graphs", settings.graphs);
  visit("stacks", settings.stacks);
  visit("source", settings.keeps_source);
  visit("cupti", settings.cupti_path);
  visit("buffer_mib", settings.buffer_mib);
  visit("oldest_gpu", settings.oldest_gpu);
  visit("newest_gpu", settings.newest_gpu);
}

[[noreturn]] void refuse() {
  throw Error("the collector library belongs to another version of warptrace",
              "Install warptrace again.");
}

}  // namespace

std::string_view fix_for_spool_failure(std::error_code cause) {
  if (cause == std::errc::too_many_files_open || cause == std::errc::too_many_files_open_in_system)
    return "Raise the limit on open files (ulimit -n), or find what leaks them.";
  if (cause == std::errc::permission_denied || cause == std::errc::operation_not_permitted)
    return "Run warptrace as the user that the program changes to.";
  if (cause == std::errc::no_such_file_or_directory)
    return "Point TMPDIR at a folder that the program leaves alone, also after a chroot.";
  if (cause == std::errc::file_too_large)
    return "Raise the file size limit (ulimit -f), or point TMPDIR at another disk.";
  return "Free some space there, or point TMPDIR at another disk.";
}

std::string CaptureSettings::serialize() const {
  std::string text;
  for_each_field(*this, [&]<class Value>(std::string_view name, const Value& value) {
    if constexpr (std::is_same_v<Value, std::string>) {
      text += concat(name, "=", value, '\0');
    } else {
      text += concat(name, "=", static_cast<std::int64_t>(value), '\0');
    }
  });
  return text;
}

CaptureSettings CaptureSettings::parse(std::string_view text) {
  CaptureSettings settings;
  const std::vector<std::string_view> entries = split(text, '\0');
  auto entry = entries.begin();
  for_each_field(settings, [&]<class Value>(std::string_view name, Value& value) {
    if (entry == entries.end() || !entry->starts_with(concat(name, "="))) refuse();
    const std::string_view content = (entry++)->substr(name.size() + 1);
    if constexpr (std::is_same_v<Value, std::string>) {
      value = content;
    } else {
      const auto number = parse_number<std::int64_t>(content);
      if (!number) refuse();
      value = static_cast<Value>(*number);
    }
  });
  if (entry != entries.end()) refuse();
  return settings;
}

}  // namespace warptrace
