// Sequences for constant expressions and for kernels, cheaper to compile than the standard ones.
#pragma once

#include <new>

#include <weft/base/index.hpp>

namespace weft::detail {

/// Borrowed elements, one after another.
template <class T>
struct table {
  T* items = nullptr;
  int size = 0;

  constexpr T& operator[](int i) const { return items[i]; }
  constexpr T* begin() const { return items; }
  constexpr T* end() const { return items + size; }
  constexpr T& back() const { return items[size - 1]; }

  /// Needs room after the last element.
  T& append(const T& item) { return *::new (items + size++) T(item); }
};

/// Some consecutive entries of a table.
struct stretch {
  int first = 0;
  int count = 0;

  constexpr int end() const { return first + count; }

  template <class T>
  constexpr table<T> of(const table<T>& whole) const {
    return {whole.items + first, count};
  }
};

/// A table that owns its elements. Adding one may move the others.
template <class T>
class growing_table : public table<T> {
 public:
  constexpr growing_table() : table<T>{new T[initial_capacity], 0} {}
  constexpr growing_table(int count, T value) : growing_table() {
    for (int i = 0; i < count; ++i) add(value);
  }
  growing_table(const growing_table&) = delete;
  growing_table& operator=(const growing_table&) = delete;
  constexpr ~growing_table() { delete[] this->items; }

  /// Returns the index of the new element.
  constexpr int add(T item) {
    if (this->size == capacity_) {
      capacity_ *= 4;
      T* larger = new T[static_cast<std::size_t>(capacity_)];
      for (int i = 0; i < this->size; ++i) larger[i] = this->items[i];
      delete[] this->items;
      this->items = larger;
    }
    this->items[this->size] = item;
    return this->size++;
  }

 private:
  static constexpr int initial_capacity = 4;
  int capacity_ = initial_capacity;
};

}  // namespace weft::detail
