#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace warptrace {

constexpr std::size_t kAllRows = 0;  // as a limit on rows

// Writes JSON. Strings come out as valid UTF-8 with no control characters, whatever
// went in.
//
//   json.object([&] { json.field("name", name); json.key("rows").array([&] { ... }); });
class JsonWriter {
 public:
  enum class Layout { kIndented, kOneLine };

  explicit JsonWriter(Layout layout = Layout::kIndented) : layout_(layout) {}

  // Hands the text to `sink` in pieces, the last as the outermost object or array ends.
  using Sink = std::function<void(std::string_view)>;
  explicit JsonWriter(Sink sink) : layout_(Layout::kIndented), sink_(std::move(sink)) {}

  template <std::invocable Body>
  void object(const Body& body) {
    if (leaves_out_object()) return;
    open('{');
    body();
    close('}');
  }

  template <std::invocable Body>
  void array(const Body& body) {
    open('[');
    body();
    close(']');
  }

  // An array with one object per item; `fields` writes that object's members.
  template <class Items, class Fields>
  void objects(const Items& items, const Fields& fields) {
    array([&] {
      for (const auto& item : items) object([&] { fields(item); });
    });
  }

  JsonWriter& key(std::string_view name);

  template <class Value>
  void field(std::string_view name, const Value& content) {
    key(name).value(content);
  }

  void value(std::string_view text);
  void value(double number);
  void value(std::nullopt_t /*unknown*/) { literal("null"); }

  template <std::integral Integer>
  void value(Integer number) {
    if constexpr (std::same_as<Integer, bool>) {
      literal(number ? "true" : "false");
    } else {
      literal(std::to_string(number));
    }
  }

  template <class Value>
  void value(const std::optional<Value>& content) {
    content ? value(*content) : value(std::nullopt);
  }

  // From now on, an array takes at most so many objects. Returns the limit before.
  std::size_t limit_rows(std::size_t most) { return std::exchange(max_rows_, most); }
  // How many were left out, by the keys that lead to their arrays, such as "memory.owners".
  const std::map<std::string, std::uint64_t>& omitted_rows() const { return omitted_rows_; }

  // Of a writer without a sink.
  const std::string& text() const { return out_; }

 private:
  struct Scope {
    std::string key;  // the latest, in an object
    std::size_t rows = 0;
  };

  bool leaves_out_object();
  void open(char bracket);
  void close(char bracket);
  void literal(std::string_view text);
  void start_value();
  void break_line();
  void flush();

  Layout layout_;
  Sink sink_;
  std::string out_;
  std::vector<Scope> scopes_;
  std::size_t max_rows_ = kAllRows;
  std::map<std::string, std::uint64_t> omitted_rows_;
  bool first_in_scope_ = true;
  bool after_key_ = false;
};

}  // namespace warptrace
