// A plain evaluator in `double`, one loop per operation, that shares no code with weft. Its
// functions have weft's names, so that one generic lambda can run on both.
#pragma once

#include <concepts>
#include <cstdint>
#include <iosfwd>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

namespace reference {

using integers = std::vector<std::int64_t>;
using numbers = std::vector<double>;

/// Row-major values.
struct array {
  integers shape;
  numbers values;

  array(double scalar);
  template <std::integral I>
  array(I scalar) : array(static_cast<double>(scalar)) {}
  array(integers sizes, numbers elements);

  // These are not inline, since tests call them in thousands of places.
  array(const array& other);
  array(array&& other) noexcept;
  array& operator=(const array& other);
  array& operator=(array&& other) noexcept;
  ~array();

  int rank() const { return static_cast<int>(shape.size()); }
};

std::int64_t count_of(const integers& shape);
/// The offset of each element, in row-major order.
integers offsets_of(const integers& shape, const integers& strides);

/// The outcome of a comparison, which prints what differed.
struct verdict {
  std::string complaint;

  explicit operator bool() const { return complaint.empty(); }
};
std::ostream& operator<<(std::ostream& out, const verdict& v);

/// Each value must be within `tolerance * max(1, |expected|)`. NaN matches NaN.
verdict compare(const array& actual, const array& expected, double tolerance);

// ---- Elementwise

array operator+(const array& a, const array& b);
array operator-(const array& a, const array& b);
array operator*(const array& a, const array& b);
array operator/(const array& a, const array& b);
array operator>(const array& a, const array& b);
array operator-(const array& x);
array maximum(const array& a, const array& b);
array minimum(const array& a, const array& b);
array remainder(const array& a, const array& b);
array where(const array& condition, const array& a, const array& b);
array map(array x, double (*function)(double));
array abs(const array& x);
array square(const array& x);
array sqrt(const array& x);
array rsqrt(const array& x);
array exp(const array& x);
array tanh(const array& x);
array round(const array& x);
array relu(const array& x);
array sigmoid(const array& x);
array silu(const array& x);
array gelu(const array& x);

/// For values that `T` holds.
template <class T>
array cast(const array& x) {
  return x;
}

// ---- Views

/// Python's `start:stop:step`.
struct range {
  std::optional<std::int64_t> start;
  std::optional<std::int64_t> stop;
  std::int64_t step;

  range(std::optional<std::int64_t> from, std::optional<std::int64_t> to, std::int64_t by = 1)
      : start(from), stop(to), step(by) {}
};
inline constexpr std::nullopt_t none = std::nullopt;
inline const range all{none, none};

array sliced(const array& x, int axis, const range& part);
array sliced(const array& x, int axis, std::int64_t index);
array permuted(const array& x, const std::vector<int>& order);
array swapped(const array& x, int a, int b);
array broadcast(const array& x, const integers& shape);
array with_axis(array x, int axis);

template <class... Selectors>
array slice(array x, const Selectors&... selectors) {
  int axis = 0;
  ((x = sliced(x, axis, selectors), axis += std::is_integral_v<Selectors> ? 0 : 1), ...);
  return x;
}
template <int... Axes>
array permute(const array& x) {
  return permuted(x, {Axes...});
}
template <int A = -2, int B = -1>
array transpose(const array& x) {
  return swapped(x, A, B);
}
template <int Axis>
array flip(const array& x) {
  return sliced(x, Axis, range(none, none, -1));
}
template <int Axis>
array squeeze(const array& x) {
  return sliced(x, Axis, 0);
}
template <int Axis>
array unsqueeze(const array& x) {
  return with_axis(x, Axis);
}
template <class... Sizes>
array reshape(const array& x, Sizes... sizes) {
  return {{sizes...}, x.values};
}
template <class... Sizes>
array broadcast_to(const array& x, Sizes... sizes) {
  return broadcast(x, {sizes...});
}
array flatten(const array& x);

// ---- Reductions, which keep their axes if they are given a second argument

inline constexpr bool keepdims = true;

enum class fold { sum, prod, mean, var, stddev, logsumexp, max, min, argmax, argmin };
array reduce(const array& x, fold kind, std::vector<int> axes, bool keep);

#define REFERENCE_REDUCTION(name)                                 \
  template <int... Axes, class... Keep>                           \
  array name(const array& x, Keep... keep) {                      \
    return reduce(x, fold::name, {Axes...}, sizeof...(keep) > 0); \
  }
REFERENCE_REDUCTION(sum)
REFERENCE_REDUCTION(prod)
REFERENCE_REDUCTION(mean)
REFERENCE_REDUCTION(var)
REFERENCE_REDUCTION(stddev)
REFERENCE_REDUCTION(logsumexp)
REFERENCE_REDUCTION(max)
REFERENCE_REDUCTION(min)
REFERENCE_REDUCTION(argmax)
REFERENCE_REDUCTION(argmin)
#undef REFERENCE_REDUCTION

// ---- Products, assembling and ordering

/// `let(values..., function)`
template <class Function>
auto let(const array& x, Function function) {
  return function(x);
}
template <class Function>
auto let(const array& x, const array& y, Function function) {
  return function(x, y);
}

array matmul(const array& a, const array& b);
array joined(const array& a, const array& b, int axis);
array padded(const array& x, int axis, std::int64_t before, std::int64_t after, double value);
array rolled(const array& x, int axis, std::int64_t shift);
array taken(const array& x, int axis, const array& indices);
array taken_along(const array& x, int axis, const array& indices);
array sort_order(const array& x, int axis);
array running_sums(const array& x, int axis);

template <int Axis>
array concat(const array& a, const array& b) {
  return joined(a, b, Axis);
}
template <int Axis>
array stack(const array& a, const array& b) {
  return joined(with_axis(a, Axis), with_axis(b, Axis), Axis);
}
template <int Axis>
array pad(const array& x, std::int64_t before, std::int64_t after, double value = 0) {
  return padded(x, Axis, before, after, value);
}
template <int Axis>
array roll(const array& x, std::int64_t shift) {
  return rolled(x, Axis, shift);
}
template <int Axis>
array take(const array& x, const array& indices) {
  return taken(x, Axis, indices);
}
template <int Axis>
array take_along(const array& x, const array& indices) {
  return taken_along(x, Axis, indices);
}
template <int Axis>
array argsort(const array& x) {
  return sort_order(x, Axis);
}
template <int Axis>
array sort(const array& x) {
  return taken_along(x, Axis, sort_order(x, Axis));
}
template <int Axis>
array cumsum(const array& x) {
  return running_sums(x, Axis);
}

}  // namespace reference
