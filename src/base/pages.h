#pragma once

#include <cstddef>
#include <utility>

namespace warptrace {

// Zeroed memory straight from the OS, which takes room only once it is touched.
class Pages {
 public:
  Pages() = default;
  explicit Pages(std::size_t bytes) { grow(bytes); }
  Pages(Pages&& other) noexcept
      : data_(std::exchange(other.data_, nullptr)), size_(std::exchange(other.size_, 0)) {}
  Pages& operator=(Pages&& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    return *this;
  }
  Pages(const Pages&) = delete;
  Pages& operator=(const Pages&) = delete;
  ~Pages();

  void* data() const { return data_; }
  std::size_t size() const { return size_; }

  // Keeps the contents but may move them. Throws std::bad_alloc.
  void grow(std::size_t bytes);

 private:
  void* data_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace warptrace
