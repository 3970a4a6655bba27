// The tensor that owns pooled storage.
#pragma once

#include <cstring>
#include <utility>

#include <weft/tensor/access.hpp>
#include <weft/tensor/assign.hpp>
#include <weft/tensor/braces.hpp>
#include <weft/tensor/storage.hpp>

namespace weft {
namespace detail {

/// Selects the constructor that leaves the elements unset.
struct uninitialized {
  std::string_view operation;
  std::pmr::memory_resource* memory = nullptr;
};

}  // namespace detail

/// Spelt `tensor<T, Rank>` or `shaped<T, Sizes...>`.
template <class T, std::size_t Rank, class Known = detail::sizes<>>
class basic_tensor
    : public detail::indexable<basic_tensor<T, Rank, Known>, T, detail::all_sizes<Rank, Known>> {
  static_assert(element<T>, "weft::tensor: elements are floats, complex numbers, integers or bool");
  static_assert(Rank <= max_rank, "weft::tensor: the rank is at most 8");
  using sizes = detail::all_sizes<Rank, Known>;
  static_assert(detail::is_possible(sizes::shape),
                "weft::shaped: a size is negative and not dyn, or there are too many elements");
  using base = detail::indexable<basic_tensor, T, sizes>;

 public:
  /// Zeros, with every `dyn` axis of size 0.
  basic_tensor() {
    storage_ = {bytes(), nullptr};
    if (data() != nullptr) std::memset(storage_.data(), 0, static_cast<std::size_t>(bytes()));
  }

  WEFT_NOINLINE basic_tensor(detail::uninitialized how, const detail::shape_t<Rank>& shape)
      : base(shape), storage_(checked_bytes(how.operation, shape), how.memory) {}

  /// Takes a block that holds the elements.
  basic_tensor(detail::tensor_storage block, const detail::shape_t<Rank>& shape, std::in_place_t)
      : base(shape), storage_(std::move(block)) {}

  basic_tensor(detail::braces<T, Rank> values)
      : basic_tensor({"tensor"}, detail::shape_of_braces<T, Rank>(values)) {
    detail::copy_braces<T, Rank>(values, this->stored_shape().data(), data());
  }

  // clang-format off
  template <detail::whole_number First, detail::whole_number... Rest>
  requires(Rank > 0)
  explicit basic_tensor(First, Rest...) WEFT_DELETED("weft: give sizes to zeros<T> or empty<T>");
  // clang-format on

  basic_tensor(const basic_tensor& other) : basic_tensor({"tensor"}, other.shape()) {
    copy_elements(other);
  }
  basic_tensor(basic_tensor&&) noexcept = default;

  /// Takes the storage of a tensor whose static sizes differ, after a size check.
  template <class Other>
  basic_tensor(basic_tensor<T, Rank, Other>&& other) : base(other.shape()) {
    detail::check_conversion<T, sizes, basic_tensor<T, Rank, Other>>();
    detail::check_static_sizes<sizes>("tensor", other.stored_shape().data());
    storage_ = std::move(other.storage_);
  }

  template <expression E, class Isa = detail::this_isa>
  basic_tensor(const E& source) : base() {
    if constexpr (detail::check_conversion<T, sizes, E>()) assign<Isa, E>(*this, "tensor", &source);
  }

  ~basic_tensor() = default;

  basic_tensor& operator=(basic_tensor&&) noexcept = default;

  basic_tensor& operator=(const basic_tensor& other) {
    if (this == &other) return *this;
    if (!has_room_for(other.shape())) return *this = basic_tensor(other);
    copy_elements(other);
    return *this;
  }

  /// Keeps the storage if the shape stays, and else resizes.
  template <expression E, class Isa = detail::this_isa>
  basic_tensor& operator=(const E& source) {
    if constexpr (detail::check_conversion<T, sizes, E>()) {
      assign<Isa, E>(*this, "operator=", &source);
    }
    return *this;
  }

  /// Fills the tensor.
  template <scalar S, class Isa = detail::this_isa>
  basic_tensor& operator=(S value) {
    if (!has_room_for(this->shape())) *this = basic_tensor({"operator="}, this->shape());
    detail::evaluator<Isa>::assign("operator=", *this, value, {});
    return *this;
  }

  WEFT_REFUSE("weft: a const tensor cannot change, and any other takes a tensor or a number")
  auto operator=(  // weft: a const tensor cannot change, and any other takes a tensor or a number
      detail::anything) const;

  T* data() { return static_cast<T*>(storage_.data()); }
  const T* data() const { return static_cast<const T*>(storage_.data()); }
  detail::shape_t<Rank> strides() const { return detail::row_major(this->stored_shape()); }

  T* begin() { return data(); }
  T* end() { return data() + this->size(); }
  const T* begin() const { return data(); }
  const T* end() const { return data() + this->size(); }

  friend const detail::storage& owner_of(const basic_tensor& x) { return x.storage_; }
  friend detail::tensor_storage take_storage(basic_tensor&& x) { return std::move(x.storage_); }

 private:
  template <class, std::size_t, class>
  friend class basic_tensor;

  static index_t checked_bytes(std::string_view operation, const detail::shape_t<Rank>& shape) {
    detail::check_static_sizes<sizes>(operation, shape.data());
    return detail::checked_count(operation, shape) * detail::size_of<T>;
  }

  index_t bytes() const { return this->size() * detail::size_of<T>; }

  // A tensor that was moved from keeps its shape but has no storage.
  bool has_room_for(const detail::shape_t<Rank>& shape) const {
    return data() != nullptr && detail::ends_with(this->stored_shape(), shape);
  }

  /// Gives `dest` the shape and values of the `E` at `source`.
  template <class Isa, class E>
  static void assign(basic_tensor& dest, std::string_view operation, const void* source) {
    const E& values = *static_cast<const E*>(source);
    if (!dest.has_room_for(values.stored_shape())) {
      return dest.assign_resized(operation, values.stored_shape(), &assign<Isa, E>, source);
    }
    detail::evaluator<Isa>::assign(operation, dest, values, {});
  }

  /// The rest of `assign`, which all formulas share. The source may read the old storage, which
  /// must also survive an error.
  WEFT_NOINLINE void assign_resized(std::string_view operation, const detail::shape_t<Rank>& shape,
                                    void (*fill)(basic_tensor&, std::string_view, const void*),
                                    const void* source) {
    basic_tensor resized({operation}, shape);
    if (resized.data() != nullptr) fill(resized, operation, source);
    *this = std::move(resized);
  }

  void copy_elements(const basic_tensor& other) {
    if (data() != nullptr) std::memcpy(data(), other.data(), static_cast<std::size_t>(bytes()));
  }

  detail::tensor_storage storage_;
};

/// A tensor whose sizes are known at run time.
template <class T, std::size_t Rank>
using tensor = basic_tensor<T, Rank>;

/// A tensor with a size or `dyn` per axis.
template <class T, index_t... Sizes>
using shaped = basic_tensor<T, sizeof...(Sizes), typename detail::sizes<Sizes...>::known>;

namespace detail {

template <class T, class Sizes>
using tensor_for = basic_tensor<T, Sizes::rank, typename Sizes::known>;

template <class X>
inline constexpr bool is_pooled_tensor = false;
template <class T, std::size_t Rank, class Known>
inline constexpr bool is_pooled_tensor<basic_tensor<T, Rank, Known>> = true;

}  // namespace detail
}  // namespace weft
