#pragma once

#include <algorithm>
#include <cstddef>
#include <type_traits>
#include <utility>

#include "base/pages.h"

namespace warptrace {

// A growing array of plain rows, for tables of millions. Unlike std::vector it grows by remapping
// pages, so it never holds two copies, and capacity that is not yet used costs no memory.
template <class Row>
class Table {
  static_assert(std::is_trivially_copyable_v<Row>);

 public:
  using value_type = Row;

  Table() = default;
  Table(Table&& other) noexcept
      : pages_(std::move(other.pages_)), size_(std::exchange(other.size_, 0)) {}
  Table& operator=(Table&& other) noexcept {
    pages_ = std::move(other.pages_);
    size_ = std::exchange(other.size_, 0);
    return *this;
  }
  Table(const Table&) = delete;
  Table& operator=(const Table&) = delete;
  ~Table() = default;

  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  Row* data() { return static_cast<Row*>(pages_.data()); }
  const Row* data() const { return static_cast<const Row*>(pages_.data()); }
  Row* begin() { return data(); }
  Row* end() { return data() + size_; }
  const Row* begin() const { return data(); }
  const Row* end() const { return data() + size_; }
  Row& operator[](std::size_t index) { return data()[index]; }
  const Row& operator[](std::size_t index) const { return data()[index]; }

  void reserve(std::size_t rows) {
    const std::size_t bytes = rows * sizeof(Row);
    if (bytes > pages_.size()) pages_.grow(std::max(bytes, 2 * pages_.size()));
  }

  // New rows are zero, unless erase_if() has been used.
  void resize(std::size_t rows) {
    reserve(rows);
    size_ = rows;
  }

  void push_back(Row row) {
    reserve(size_ + 1);
    data()[size_++] = row;
  }

  template <class Predicate>
  void erase_if(const Predicate& predicate) {
    size_ = static_cast<std::size_t>(std::remove_if(begin(), end(), predicate) - begin());
  }

 private:
  Pages pages_;
  std::size_t size_ = 0;
};

}  // namespace warptrace
