#pragma once

#include <array>
#include <cstddef>
#include <cstring>
#include <functional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "base/hash_factor.h"
#include "trace/records.h"

namespace warptrace {

// Keeps a vector of strings or plain rows free of repeats. It stores indices only, so the vector
// can be handed on as it is.
class Interner {
 public:
  // The index of `value` in `rows`, where it is appended if it is new.
  template <class Row, class Value>
  Index intern(std::vector<Row>& rows, const Value& value) {
    if (2 * rows.size() >= slots_.size()) rebuild(rows);
    Index& slot = find(rows, value);
    if (slot == kNone) {
      slot = static_cast<Index>(rows.size());
      rows.emplace_back(value);
    }
    return slot;
  }

  // For when the vector has been emptied.
  void clear() { slots_.clear(); }

 private:
  template <class Value>
  static std::size_t hash(const Value& value) {
    if constexpr (std::is_convertible_v<Value, std::string_view>) {
      return std::hash<std::string_view>{}(value);
    } else {
      // The collector hashes two rows for every kernel, so this is a few independent multiplies.
      static_assert(std::has_unique_object_representations_v<Value>, "padding would be hashed");
      std::uint64_t sum = 0;
      std::uint64_t factor = kHashFactor;
      std::array<std::uint64_t, (sizeof value + 7) / 8> words{};
      std::memcpy(words.data(), &value, sizeof value);
      for (const std::uint64_t word : words) {
        sum += (word ^ word >> 32) * factor;
        factor += 0xD1B54A32D192ED02;
      }
      return sum >> 32;
    }
  }

  template <class Row, class Value>
  static bool equal(const Row& row, const Value& value) {
    if constexpr (std::is_same_v<Row, std::string>) {
      return row == value;
    } else {
      return std::memcmp(&row, &value, sizeof row) == 0;
    }
  }

  template <class Row, class Value>
  Index& find(const std::vector<Row>& rows, const Value& value) {
    const std::size_t mask = slots_.size() - 1;
    std::size_t at = hash(value) & mask;
    while (slots_[at] != kNone && !equal(rows[slots_[at]], value)) at = (at + 1) & mask;
    return slots_[at];
  }

  template <class Row>
  void rebuild(const std::vector<Row>& rows) {
    std::size_t size = 64;
    while (size < 4 * rows.size()) size *= 2;
    slots_.assign(size, kNone);
    for (Index index = 0; index < rows.size(); ++index) find(rows, rows[index]) = index;
  }

  std::vector<Index> slots_;
};

}  // namespace warptrace
