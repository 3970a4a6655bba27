#pragma once

#include <compare>
#include <iterator>
#include <type_traits>

#include <weft/tensor/shape.hpp>

namespace weft::detail {

/// Visits strided memory in row-major order. It stays valid as long as the memory does.
template <class T, std::size_t Rank>
class strided_iterator {
 public:
  using iterator_category = std::random_access_iterator_tag;
  using value_type = std::remove_const_t<T>;
  using difference_type = index_t;
  using pointer = T*;
  using reference = T&;

  strided_iterator() = default;
  strided_iterator(T* data, const shape_t<Rank>& shape, const shape_t<Rank>& strides, index_t at)
      : data_(data), shape_(shape), strides_(strides) {
    *this += at;
  }

  T& operator*() const { return data_[offset_]; }
  T* operator->() const { return data_ + offset_; }
  T& operator[](index_t n) const { return *(*this + n); }

  strided_iterator& operator++() {
    if constexpr (Rank > 0) {
      if (++column_ < shape_[Rank - 1]) {
        ++position_;
        offset_ += strides_[Rank - 1];
        return *this;
      }
    }
    return *this += 1;
  }

  strided_iterator& operator+=(index_t n) {
    position_ += n;
    offset_ = 0;
    index_t rest = position_;
    for (std::size_t axis = Rank; axis-- > 0;) {
      const index_t size = greater(shape_[axis], 1);
      if (axis + 1 == Rank) column_ = rest % size;
      offset_ += rest % size * strides_[axis];
      rest /= size;
    }
    return *this;
  }

  strided_iterator& operator--() { return *this += -1; }
  strided_iterator& operator-=(index_t n) { return *this += -n; }
  strided_iterator operator++(int) { return std::exchange(*this, std::next(*this)); }
  strided_iterator operator--(int) { return std::exchange(*this, *this - 1); }

  friend strided_iterator operator+(strided_iterator it, index_t n) { return it += n; }
  friend strided_iterator operator+(index_t n, strided_iterator it) { return it += n; }
  friend strided_iterator operator-(strided_iterator it, index_t n) { return it -= n; }
  friend index_t operator-(const strided_iterator& a, const strided_iterator& b) {
    return a.position_ - b.position_;
  }
  friend bool operator==(const strided_iterator& a, const strided_iterator& b) {
    return a.position_ == b.position_;
  }
  friend auto operator<=>(const strided_iterator& a, const strided_iterator& b) {
    return a.position_ <=> b.position_;
  }

 private:
  T* data_ = nullptr;
  shape_t<Rank> shape_{};
  shape_t<Rank> strides_{};
  index_t position_ = 0;
  index_t column_ = 0;
  index_t offset_ = 0;
};

}  // namespace weft::detail
