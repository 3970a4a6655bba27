#include "support/reference.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <sstream>
#include <stdexcept>
#include <utility>

namespace reference {
namespace {

using std::int64_t;
using std::size_t;

size_t place(int axis, size_t rank) {
  return static_cast<size_t>(axis < 0 ? axis + static_cast<int>(rank) : axis);
}

template <class Vector>
auto& at(Vector& list, int64_t index) {
  return list.at(static_cast<size_t>(index));
}

template <class Vector>
Vector part(const Vector& list, size_t first, size_t last) {
  return Vector(list.data() + first, list.data() + last);
}

integers row_major(const integers& shape) {
  integers strides(shape.size(), 1);
  for (size_t axis = shape.size(); axis > 1; --axis) {
    strides[axis - 2] = strides[axis - 1] * shape[axis - 1];
  }
  return strides;
}

array gather(const array& x, const integers& shape, const integers& strides, int64_t first = 0) {
  numbers values;
  for (const int64_t offset : offsets_of(shape, strides)) {
    values.push_back(at(x.values, first + offset));
  }
  return {shape, std::move(values)};
}

integers common_shape(integers a, integers b) {
  if (a.size() < b.size()) std::swap(a, b);
  b.insert(b.begin(), a.size() - b.size(), 1);
  for (size_t axis = 0; axis < a.size(); ++axis) a[axis] = a[axis] == 1 ? b[axis] : a[axis];
  return a;
}

array zip(const array& a, const array& b, double (*function)(double, double)) {
  array result = broadcast(a, common_shape(a.shape, b.shape));
  const array right = broadcast(b, result.shape);
  for (size_t i = 0; i < result.values.size(); ++i) {
    result.values[i] = function(result.values[i], right.values[i]);
  }
  return result;
}

/// Replaces line `i` along an axis by `function(line, i)`, which has `length` values.
template <class F>
array by_lines(const array& x, int axis, int64_t length, F function) {
  const array from = swapped(x, axis, -1);
  const auto size = static_cast<size_t>(from.shape.back());
  integers shape = part(from.shape, 0, from.shape.size() - 1);
  numbers values;
  for (size_t i = 0; i < static_cast<size_t>(count_of(shape)); ++i) {
    for (const double v : function(part(from.values, i * size, (i + 1) * size), i)) {
      values.push_back(v);
    }
  }
  shape.push_back(length);
  return swapped({shape, values}, axis, -1);
}

int64_t extent(const array& x, int axis) { return x.shape.at(place(axis, x.shape.size())); }

/// The first NaN, or else the first value that is largest once multiplied by `sign`.
size_t find_extreme(const numbers& line, double sign) {
  size_t best = 0;
  for (size_t i = 0; i < line.size(); ++i) {
    if (std::isnan(line[i])) return i;
    if (sign * line[i] > sign * line[best]) best = i;
  }
  return best;
}

double fold_line(numbers line, fold kind) {
  const double total = std::accumulate(line.begin(), line.end(), 0.0);
  const double average = total / static_cast<double>(line.size());
  switch (kind) {
    case fold::sum: return total;
    case fold::prod: return std::accumulate(line.begin(), line.end(), 1.0, std::multiplies<>());
    case fold::mean: return average;
    case fold::var:
      for (double& v : line) v = (v - average) * (v - average);
      return fold_line(line, fold::mean);
    case fold::stddev: return std::sqrt(fold_line(line, fold::var));
    case fold::logsumexp:
      for (double& v : line) v = std::exp(v);
      return std::log(fold_line(line, fold::sum));
    case fold::max: return line.at(find_extreme(line, 1));
    case fold::min: return line.at(find_extreme(line, -1));
    case fold::argmax: return static_cast<double>(find_extreme(line, 1));
    case fold::argmin: return static_cast<double>(find_extreme(line, -1));
  }
  return 0;
}

std::string text_of(const integers& shape) {
  std::string text;
  for (const int64_t size : shape) text += (text.empty() ? "" : ", ") + std::to_string(size);
  return "[" + text + "]";
}

}  // namespace

array::array(const array& other) = default;
array::array(array&& other) noexcept = default;
array& array::operator=(const array& other) = default;
array& array::operator=(array&& other) noexcept = default;
array::~array() = default;

array::array(double scalar) : values{scalar} {}

array::array(integers sizes, numbers elements)
    : shape(std::move(sizes)), values(std::move(elements)) {
  if (count_of(shape) != static_cast<int64_t>(values.size())) {
    throw std::logic_error("reference: the values do not fill " + text_of(shape));
  }
}

int64_t count_of(const integers& shape) {
  return std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies<>());
}

integers offsets_of(const integers& shape, const integers& strides) {
  integers offsets{0};
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    integers longer;
    for (const int64_t offset : offsets) {
      for (int64_t i = 0; i < shape[axis]; ++i) longer.push_back(offset + i * strides[axis]);
    }
    offsets = std::move(longer);
  }
  return offsets;
}

std::ostream& operator<<(std::ostream& out, const verdict& v) {
  return out << (v ? "they agree" : v.complaint);
}

verdict compare(const array& actual, const array& expected, double tolerance) {
  if (actual.shape != expected.shape) {
    return {"the shape is " + text_of(actual.shape) + ", not " + text_of(expected.shape)};
  }
  for (size_t i = 0; i < actual.values.size(); ++i) {
    const double got = actual.values[i];
    const double wanted = expected.values[i];
    const double bound = std::isinf(wanted) ? 0 : tolerance * std::max(1.0, std::abs(wanted));
    if (got == wanted || (std::isnan(got) && std::isnan(wanted))) continue;
    if (std::abs(got - wanted) <= bound) continue;
    std::ostringstream out;
    out.precision(12);
    out << "element " << i << " of " << text_of(actual.shape) << " is " << got << ", not "
        << wanted;
    return {out.str()};
  }
  return {};
}

// ---- Elementwise

array operator+(const array& a, const array& b) {
  return zip(a, b, [](double x, double y) { return x + y; });
}
array operator-(const array& a, const array& b) { return a + -b; }
array operator*(const array& a, const array& b) {
  return zip(a, b, [](double x, double y) { return x * y; });
}
array operator/(const array& a, const array& b) {
  return zip(a, b, [](double x, double y) { return x / y; });
}
array operator>(const array& a, const array& b) {
  return zip(a, b, [](double x, double y) { return x > y ? 1.0 : 0.0; });
}
array operator-(const array& x) { return x * -1; }
array maximum(const array& a, const array& b) {
  return zip(a, b, [](double x, double y) { return x > y || std::isnan(x) ? x : y; });
}
array minimum(const array& a, const array& b) { return -maximum(-a, -b); }
array remainder(const array& a, const array& b) {
  return zip(a, b, [](double x, double y) { return x - y * std::floor(x / y); });
}
array where(const array& condition, const array& a, const array& b) {
  return zip(condition, a, [](double c, double x) { return c != 0 ? x : 0; }) +
         zip(condition, b, [](double c, double x) { return c != 0 ? 0 : x; });
}
array map(array x, double (*function)(double)) {
  for (double& v : x.values) v = function(v);
  return x;
}
array abs(const array& x) { return maximum(x, -x); }
array square(const array& x) { return x * x; }
array sqrt(const array& x) {
  return map(x, [](double v) { return std::sqrt(v); });
}
array rsqrt(const array& x) { return 1 / sqrt(x); }
array exp(const array& x) {
  return map(x, [](double v) { return std::exp(v); });
}
array tanh(const array& x) {
  return map(x, [](double v) { return std::tanh(v); });
}
array round(const array& x) {
  return map(x, [](double v) { return std::nearbyint(v); });
}
array relu(const array& x) { return maximum(x, 0); }
array sigmoid(const array& x) { return 1 / (1 + exp(-x)); }
array silu(const array& x) { return x * sigmoid(x); }
array gelu(const array& x) {
  return map(x, [](double v) { return v * std::erfc(-v / std::sqrt(2.0)) / 2; });
}

// ---- Views

array sliced(const array& x, int axis, const range& part) {
  const int64_t size = extent(x, axis);
  const bool forwards = part.step > 0;
  const auto end = [&](const std::optional<int64_t>& given, int64_t open) {
    if (!given) return open;
    const int64_t index = *given < 0 ? *given + size : *given;
    if (index < 0) return forwards ? int64_t{0} : int64_t{-1};
    return index < size ? index : forwards ? size : size - 1;
  };
  const int64_t stop = end(part.stop, forwards ? size : -1);
  numbers indices;
  for (int64_t i = end(part.start, forwards ? 0 : size - 1); forwards ? i < stop : i > stop;
       i += part.step) {
    indices.push_back(static_cast<double>(i));
  }
  return taken(x, axis, {{static_cast<int64_t>(indices.size())}, indices});
}

array sliced(const array& x, int axis, int64_t index) {
  return taken(x, axis, static_cast<double>(index));
}

array permuted(const array& x, const std::vector<int>& order) {
  const integers from = row_major(x.shape);
  integers shape;
  integers strides;
  for (const int axis : order) {
    shape.push_back(extent(x, axis));
    strides.push_back(from[place(axis, from.size())]);
  }
  return gather(x, shape, strides);
}

array swapped(const array& x, int a, int b) {
  std::vector<int> order(x.shape.size());
  std::iota(order.begin(), order.end(), 0);
  std::swap(order.at(place(a, order.size())), order.at(place(b, order.size())));
  return permuted(x, order);
}

array broadcast(const array& x, const integers& shape) {
  if (x.shape == shape) return x;
  integers from = x.shape;
  from.insert(from.begin(), shape.size() - from.size(), 1);
  integers strides = row_major(from);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (from[axis] == 1) {
      strides[axis] = 0;
    } else if (from[axis] != shape[axis]) {
      throw std::logic_error("reference: " + text_of(x.shape) + " to " + text_of(shape));
    }
  }
  return gather(x, shape, strides);
}

array with_axis(array x, int axis) {
  x.shape.insert(x.shape.begin() + static_cast<int>(place(axis, x.shape.size() + 1)), 1);
  return x;
}

array flatten(const array& x) { return {{count_of(x.shape)}, x.values}; }

// ---- Reductions

array reduce(const array& x, fold kind, std::vector<int> axes, bool keep) {
  const bool everything = axes.empty();
  for (int& axis : axes) axis = static_cast<int>(place(axis, x.shape.size()));
  std::vector<int> order;
  std::vector<int> folded;
  integers shape;
  int64_t length = 1;
  for (int axis = 0; axis < x.rank(); ++axis) {
    const bool is_folded = everything || std::count(axes.begin(), axes.end(), axis) > 0;
    (is_folded ? folded : order).push_back(axis);
    if (is_folded) length *= extent(x, axis);
    if (keep || !is_folded) shape.push_back(is_folded ? 1 : extent(x, axis));
  }
  order.insert(order.end(), folded.begin(), folded.end());
  const array lines({count_of(shape), length}, permuted(x, order).values);
  const auto each = [kind](const numbers& line, size_t) { return numbers{fold_line(line, kind)}; };
  return {shape, by_lines(lines, 1, 1, each).values};
}

// ---- Products, assembling and ordering

array matmul(const array& a, const array& b) {
  if (b.rank() == 1) return squeeze<-1>(matmul(a, unsqueeze<1>(b)));
  if (a.rank() == 1) return squeeze<-2>(matmul(unsqueeze<0>(a), b));
  const int64_t rows = extent(a, -2);
  const int64_t depth = extent(b, -2);
  const int64_t cols = extent(b, -1);
  const integers batch =
      common_shape(part(a.shape, 0, a.shape.size() - 2), part(b.shape, 0, b.shape.size() - 2));
  const auto batch_of = [&](int64_t m, int64_t n) {
    integers shape = batch;
    shape.insert(shape.end(), {m, n});
    return shape;
  };
  const array left = broadcast(a, batch_of(rows, depth));
  const array right = broadcast(b, batch_of(depth, cols));
  numbers values;
  for (int64_t i = 0; i < count_of(batch) * rows; ++i) {
    for (int64_t j = 0; j < cols; ++j) {
      double total = 0;
      for (int64_t k = 0; k < depth; ++k) {
        total +=
            at(left.values, i * depth + k) * at(right.values, (i / rows * depth + k) * cols + j);
      }
      values.push_back(total);
    }
  }
  return {batch_of(rows, cols), values};
}

array joined(const array& a, const array& b, int axis) {
  array result = swapped(a, 0, axis);
  const array rest = swapped(b, 0, axis);
  result.shape[0] += rest.shape[0];
  result.values.insert(result.values.end(), rest.values.begin(), rest.values.end());
  return swapped(result, 0, axis);
}

array padded(const array& x, int axis, int64_t before, int64_t after, double value) {
  return by_lines(x, axis, before + extent(x, axis) + after, [&](numbers line, size_t) {
    line.insert(line.begin(), static_cast<size_t>(before), value);
    line.insert(line.end(), static_cast<size_t>(after), value);
    return line;
  });
}

array rolled(const array& x, int axis, int64_t shift) {
  const int64_t size = extent(x, axis);
  return by_lines(x, axis, size, [&](const numbers& line, size_t) {
    numbers moved = line;
    for (int64_t i = 0; i < size; ++i) at(moved, ((i + shift) % size + size) % size) = at(line, i);
    return moved;
  });
}

namespace {

numbers pick(const numbers& line, numbers indices) {
  for (double& index : indices) {
    index =
        line.at(static_cast<size_t>(index < 0 ? index + static_cast<double>(line.size()) : index));
  }
  return indices;
}

}  // namespace

array taken(const array& x, int axis, const array& indices) {
  array result = by_lines(x, axis, count_of(indices.shape),
                          [&](const numbers& line, size_t) { return pick(line, indices.values); });
  const auto gap = result.shape.begin() + static_cast<int>(place(axis, x.shape.size()));
  result.shape.insert(result.shape.erase(gap), indices.shape.begin(), indices.shape.end());
  return result;
}

array taken_along(const array& x, int axis, const array& indices) {
  const size_t along = place(axis, x.shape.size());
  integers shape = x.shape;
  shape[along] = 1;
  shape = common_shape(shape, indices.shape);
  const array wanted = swapped(broadcast(indices, shape), axis, -1);
  const auto length = static_cast<size_t>(std::exchange(shape[along], x.shape[along]));
  return by_lines(broadcast(x, shape), axis, extent(indices, axis),
                  [&](const numbers& line, size_t i) {
                    return pick(line, part(wanted.values, i * length, (i + 1) * length));
                  });
}

array sort_order(const array& x, int axis) {
  return by_lines(x, axis, extent(x, axis), [](const numbers& line, size_t) {
    numbers order(line.size());
    std::iota(order.begin(), order.end(), 0.0);
    std::stable_sort(order.begin(), order.end(), [&](double i, double j) {
      const double a = line[static_cast<size_t>(i)];
      const double b = line[static_cast<size_t>(j)];
      return a < b || (std::isnan(b) && !std::isnan(a));
    });
    return order;
  });
}

array running_sums(const array& x, int axis) {
  return by_lines(x, axis, extent(x, axis), [](numbers line, size_t) {
    std::partial_sum(line.begin(), line.end(), line.begin());
    return line;
  });
}

}  // namespace reference
