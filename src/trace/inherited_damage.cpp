#include "trace/inherited_damage.h"

#include "base/text.h"
#include "trace/properties.h"

namespace warptrace {

void pass_on_damage(const Damage& damage, Batch& batch) {
  const auto add = [&batch](std::string_view key, std::uint64_t count) {
    if (count > 0) batch.add_property(key, concat(count));
  };
  add(property::kOriginalCut, damage.cut ? 1 : 0);
  add(property::kOriginalDamagedChunks, damage.damaged_chunks);
  add(property::kOriginalUnknownRecords, damage.unknown_records);
}

void take_inherited_damage(Batch& batch, Damage& damage) {
  std::erase_if(batch.properties, [&](const Property& row) {
    const std::string& key = batch.strings[row.key];
    const std::uint64_t count = parse_number<std::uint64_t>(batch.strings[row.value]).value_or(0);
    if (key == property::kOriginalCut) {
      damage.cut |= count > 0;
    } else if (key == property::kOriginalDamagedChunks) {
      accumulate(damage.damaged_chunks, count);
    } else if (key == property::kOriginalUnknownRecords) {
      accumulate(damage.unknown_records, count);
    } else {
      return false;
    }
    return true;
  });
}

}  // namespace warptrace
