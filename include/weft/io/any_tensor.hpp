// A tensor whose rank and element type are known only at run time.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <weft/eval/eval.hpp>

namespace weft {
namespace detail {

/// A view, with its types as values.
struct untyped_view {
  void* data = nullptr;
  dtype type = dtype::f32;
  int rank = 1;
  per_axis shape{};
  per_axis strides{};
  storage owner{};
  bool is_read_only = false;

  /// Unset elements in row-major order. The rank is at most `max_rank`.
  static untyped_view allocate(dtype type, const index_t* shape, int rank) {
    untyped_view x{.type = type, .rank = rank};
    for (int axis = 0; axis < rank; ++axis) x.shape[axis] = shape[axis];
    fill_row_major(x.strides.begin(), shape, rank);
    x.owner = {x.size() * bytes_of(type), nullptr};
    x.data = x.owner.data();
    return x;
  }

  index_t size() const { return count_of(shape.begin(), rank); }

  bool is_contiguous() const { return is_row_major(shape.begin(), strides.begin(), rank); }
};

}  // namespace detail

/// Holds a tensor of any rank and element type, and takes no part in formulas. Copies share the
/// elements. One made by default has the shape {0} and `float` elements.
class any_tensor {
 public:
  any_tensor() = default;
  explicit any_tensor(detail::untyped_view elements) : elements_(std::move(elements)) {}

  /// Shares the storage of a tensor or a view. A formula is evaluated, and a `fixed` is copied.
  template <expression X, class Isa = detail::this_isa>
  any_tensor(const X& x) {
    static_assert(!detail::on_device<X>, "weft::any_tensor: it holds host memory; use to_host");
    if constexpr (tensor_like<X> && detail::origin_of<X> != detail::origin::fixed) {
      share(x);
    } else {
      share(tensor<detail::element_t<X>, X::rank>(detail::without_gradient(x)));
    }
  }

  int rank() const { return elements_.rank; }
  index_t size() const { return elements_.size(); }
  std::vector<index_t> shape() const {
    return {elements_.shape.begin(), elements_.shape.begin() + rank()};
  }

  /// Such as "float", "int64" or "complex<double>".
  std::string element_type() const { return std::string(detail::name_of(elements_.type)); }

  template <element T>
  bool holds() const {
    return elements_.type == detail::dtype_of<T>;
  }

  /// A view of the elements, which keeps them alive. Another rank is a `shape_error`, and another
  /// type is a `std::invalid_argument`. Elements that came from a read-only view need a const `T`.
  template <class T, std::size_t Rank>
  tensor_view<T, Rank> as() const {
    T* const first = checked_data<T>("any_tensor::as");
    if (rank() != static_cast<int>(Rank)) {
      detail::fail<shape_error>("any_tensor::as",
                                {"it holds ", describe(), ", which does not have rank ", Rank});
    }
    return {first, detail::shape_from<Rank>(elements_.shape.begin()),
            detail::shape_from<Rank>(elements_.strides.begin()), elements_.owner};
  }

  /// A view of all the elements along one axis, whatever the rank. They must be contiguous.
  template <class T>
  tensor_view<T, 1> flat() const {
    T* const first = checked_data<T>("any_tensor::flat");
    if (!elements_.is_contiguous()) {
      detail::fail<shape_error>("any_tensor::flat", {"it holds a view of ", describe(),
                                                     " that is not contiguous; hold eval(view)"});
    }
    return {first, {size()}, {1}, elements_.owner};
  }

  friend const detail::untyped_view& untyped_view_of(const any_tensor& x) { return x.elements_; }

 private:
  template <class X>
  void share(const X& x) {
    using T = detail::element_t<X>;
    // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): `X` is seldom this type
    const tensor_view<const T, X::rank> whole = x;
    elements_ = {.data = const_cast<T*>(whole.data()),
                 .type = detail::dtype_of<T>,
                 .rank = X::rank,
                 .owner = owner_of(whole),
                 .is_read_only = std::is_const_v<detail::pointee_t<X>>};
    for (int axis = 0; axis < rank(); ++axis) {
      elements_.shape[axis] = whole.stored_shape().data()[axis];
      elements_.strides[axis] = whole.strides().data()[axis];
    }
  }

  std::string describe() const {
    return detail::join({element_type(), " ", {elements_.shape.begin(), rank()}});
  }

  template <class T>
  T* checked_data(std::string_view operation) const {
    constexpr detail::dtype wanted = detail::dtype_of<std::remove_const_t<T>>;
    if (elements_.type != wanted) {
      detail::fail<std::invalid_argument>(
          operation, {"it holds ", describe(), ", not ", detail::name_of(wanted)});
    }
    if (elements_.is_read_only && !std::is_const_v<T>) {
      detail::fail<std::invalid_argument>(
          operation, {"it holds a read-only view, so ask for const ", detail::name_of(wanted)});
    }
    return static_cast<T*>(elements_.data);
  }

  detail::untyped_view elements_;
};

}  // namespace weft
