// Values as bytes. A struct takes part through a function `fields` that ties its members. Both ends
// are always the same build, since the host brings its own agent, so nothing is tagged or optional.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "trace/bytes.h"

namespace warptrace::codec {

template <class Value>
concept Scalar = std::is_integral_v<Value> || std::is_enum_v<Value>;

template <class Value>
concept List = std::is_same_v<Value, std::vector<typename Value::value_type>>;

template <class First, class Second>
auto fields(std::pair<First, Second>& pair) {
  return std::tie(pair.first, pair.second);
}

template <class Value>
void put(std::string& out, Value& value) {
  if constexpr (Scalar<Value>) {
    append_varint(out, static_cast<std::uint64_t>(value));
  } else if constexpr (std::is_same_v<Value, std::string>) {
    append_varint(out, value.size());
    out += value;
  } else if constexpr (List<Value>) {
    append_varint(out, value.size());
    for (auto& element : value) put(out, element);
  } else {
    std::apply([&](auto&... members) { (put(out, members), ...); }, fields(value));
  }
}

template <class Value>
void get(ByteReader& in, Value& value) {
  if constexpr (Scalar<Value>) {
    value = static_cast<Value>(in.varint());
  } else if constexpr (std::is_same_v<Value, std::string>) {
    value = in.sized_bytes();
  } else if constexpr (List<Value>) {
    // One by one, so that a length that is only claimed takes no memory.
    for (std::uint64_t left = in.varint(); left > 0; --left) codec::get(in, value.emplace_back());
  } else {
    std::apply([&](auto&... members) { (codec::get(in, members), ...); }, fields(value));
  }
}

}  // namespace warptrace::codec

namespace warptrace {

template <class Value>
std::string encode(Value value) {
  std::string out;
  codec::put(out, value);
  return out;
}

// Takes untrusted bytes. Throws Error.
template <class Value>
Value decode(std::string_view bytes) {
  ByteReader in(bytes);
  Value value{};
  codec::get(in, value);
  if (!in.empty()) throw MalformedChunk("a message is too long");
  return value;
}

}  // namespace warptrace
