// Strided memory of any type and rank, read and written as a sequence in row-major order.
#pragma once

#include <cstddef>
#include <cstring>

#include <weft/base/concepts.hpp>
#include <weft/tensor/shape.hpp>

namespace weft::detail {

template <std::size_t Bytes>
void copy_spaced(const std::byte* from, index_t from_step, std::byte* to, index_t to_step,
                 index_t count) {
  if (from_step == Bytes && to_step == Bytes) {
    std::memcpy(to, from, static_cast<std::size_t>(count) * Bytes);
    return;
  }
  for (index_t i = 0; i < count; ++i) std::memcpy(to + i * to_step, from + i * from_step, Bytes);
}

/// A message is a stretch of that sequence. Contiguous memory is sent and received where it lies,
/// and any other layout passes through the caller's buffer.
class message_block {
 public:
  template <tensor_like X>
  explicit message_block(const X& x)
      : data_(reinterpret_cast<std::byte*>(const_cast<element_t<X>*>(x.data()))),
        type_(dtype_of<element_t<X>>),
        rank_(rank_of<X>),
        copy_(copy_spaced<sizeof(element_t<X>)>) {
    for (int axis = 0; axis < rank_; ++axis) {
      shape_[axis] = x.extent(axis);
      strides_[axis] = x.stride(axis);
    }
  }

  dtype type() const { return type_; }
  int rank() const { return rank_; }
  const per_axis& shape() const { return shape_; }
  index_t size() const { return count_of(shape_.begin(), rank_); }
  index_t element_bytes() const { return bytes_of(type_); }

  /// `length` layers along `axis`, from `first`.
  message_block part(int axis, index_t first, index_t length) const {
    message_block result = *this;
    result.shape_[axis] = length;
    if (result.size() != 0) result.data_ += first * strides_[axis] * element_bytes();
    return result;
  }

  /// Where the elements from `first` on are to be received.
  std::byte* room(index_t first, std::byte* buffer) const {
    return is_contiguous() ? data_ + first * element_bytes() : buffer;
  }

  /// That same place, holding `count` of them.
  std::byte* read(index_t first, index_t count, std::byte* buffer) const {
    if (!is_contiguous()) transfer(first, count, buffer, false);
    return room(first, buffer);
  }

  /// Stores `count` elements, unless they were received in place.
  void write(index_t first, index_t count, std::byte* values) const {
    if (values != room(first, nullptr)) transfer(first, count, values, true);
  }

 private:
  bool is_contiguous() const { return is_row_major(shape_.begin(), strides_.begin(), rank_); }

  void transfer(index_t first, index_t count, std::byte* packed, bool inward) const {
    // Runs follow the last axis that is longer than 1, and those before it that continue it.
    int outer = rank_;
    index_t length = 1;
    index_t stride = 1;
    for (; outer > 0; --outer) {
      if (length == 1) stride = strides_[outer - 1];
      if (shape_[outer - 1] != 1 && strides_[outer - 1] != length * stride) break;
      length *= shape_[outer - 1];
    }

    const index_t bytes = element_bytes();
    for (index_t at = first; at < first + count;) {
      const index_t run = lesser(length - at % length, first + count - at);
      index_t offset = at % length * stride;
      index_t rest = at / length;
      for (int axis = outer - 1; axis >= 0; --axis) {
        offset += rest % shape_[axis] * strides_[axis];
        rest /= shape_[axis];
      }
      if (inward) {
        copy_(packed, bytes, data_ + offset * bytes, stride * bytes, run);
      } else {
        copy_(data_ + offset * bytes, stride * bytes, packed, bytes, run);
      }
      packed += run * bytes;
      at += run;
    }
  }

  std::byte* data_;
  dtype type_;
  int rank_;
  per_axis shape_{};
  per_axis strides_{};
  void (*copy_)(const std::byte*, index_t, std::byte*, index_t, index_t);
};

}  // namespace weft::detail
