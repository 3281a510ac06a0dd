#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace warptrace {

// A small JSON document as a tree, for the target side, which can link no JSON library.
struct JsonValue {
  enum class Kind { kNull, kBoolean, kNumber, kString, kArray, kObject };

  // Throws Error, with the line, unless `text` is one whole value.
  static JsonValue parse(std::string_view text);

  // A null value if this is no object, or has no such member.
  const JsonValue& operator[](std::string_view name) const;

  Kind kind = Kind::kNull;
  std::string key;               // of a member
  std::string text;              // a string's content; a number or a boolean as it was written
  std::vector<JsonValue> items;  // elements or members
};

}  // namespace warptrace
