#include "support/reference_nn.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace reference {
namespace {

using std::int64_t;
using index4 = std::array<int64_t, 4>;

constexpr double infinity = std::numeric_limits<double>::infinity();

double element(const array& x, const index4& i) {
  const int64_t* n = x.shape.data();
  return x.values.data()[((i[0] * n[1] + i[1]) * n[2] + i[2]) * n[3] + i[3]];
}

template <class F>
array tabulate(const index4& shape, F value_at) {
  numbers values;
  for (int64_t n = 0; n < shape[0]; ++n) {
    for (int64_t c = 0; c < shape[1]; ++c) {
      for (int64_t y = 0; y < shape[2]; ++y) {
        for (int64_t x = 0; x < shape[3]; ++x) values.push_back(value_at(n, c, y, x));
      }
    }
  }
  return {{shape.begin(), shape.end()}, values};
}

int64_t window_count(const array& x, const window& at, std::size_t axis) {
  const int64_t size = x.shape[2 + axis];
  const int64_t room = size + 2 * at.padding[axis] - at.dilation[axis] * (at.kernel[axis] - 1) - 1;
  const double steps = static_cast<double>(room) / static_cast<double>(at.stride[axis]);
  const auto count = static_cast<int64_t>(at.ceil_mode ? std::ceil(steps) : std::floor(steps)) + 1;
  const bool starts_outside = (count - 1) * at.stride[axis] >= size + at.padding[axis];
  return at.ceil_mode && starts_outside ? count - 1 : count;
}

/// Calls `visit(tap_y, tap_x, y, x)` for each tap of a window, wherever it lies.
template <class F>
void for_each_tap(const window& at, int64_t y, int64_t x, F visit) {
  for (int64_t i = 0; i < at.kernel[0]; ++i) {
    for (int64_t j = 0; j < at.kernel[1]; ++j) {
      visit(i, j, y * at.stride[0] - at.padding[0] + i * at.dilation[0],
            x * at.stride[1] - at.padding[1] + j * at.dilation[1]);
    }
  }
}

bool is_pixel(const array& image, int64_t y, int64_t x) {
  return y >= 0 && y < image.shape[2] && x >= 0 && x < image.shape[3];
}

/// Zeros if every score is minus infinity.
numbers softmax_of(numbers scores) {
  double top = -infinity;
  for (const double score : scores) top = std::isnan(score) || score > top ? score : top;
  double total = 0;
  for (double& score : scores) total += score = top == -infinity ? 0 : std::exp(score - top);
  for (double& score : scores) score /= total == 0 ? 1 : total;
  return scores;
}

}  // namespace

array convolved(const array& x, const array& w, window at, int64_t groups) {
  at.kernel = {w.shape[2], w.shape[3]};
  const index4 shape{x.shape[0], w.shape[0], window_count(x, at, 0), window_count(x, at, 1)};
  return tabulate(shape, [&](int64_t n, int64_t o, int64_t down, int64_t across) {
    const int64_t first = o / (w.shape[0] / groups) * w.shape[1];
    double total = 0;
    for_each_tap(at, down, across, [&](int64_t i, int64_t j, int64_t row, int64_t col) {
      for (int64_t c = 0; c < w.shape[1] && is_pixel(x, row, col); ++c) {
        total += element(x, {n, first + c, row, col}) * element(w, {o, c, i, j});
      }
    });
    return total;
  });
}

array pooled(const array& x, const window& at, pooling kind) {
  const index4 shape{x.shape[0], x.shape[1], window_count(x, at, 0), window_count(x, at, 1)};
  return tabulate(shape, [&](int64_t n, int64_t c, int64_t down, int64_t across) {
    double top = -infinity;
    double total = 0;
    double count = 0;
    for_each_tap(at, down, across, [&](int64_t, int64_t, int64_t row, int64_t col) {
      const bool is_padded = row < x.shape[2] + at.padding[0] && col < x.shape[3] + at.padding[1];
      count += (kind == pooling::mean_with_padding ? is_padded : is_pixel(x, row, col)) ? 1 : 0;
      if (!is_pixel(x, row, col)) return;
      const double value = element(x, {n, c, row, col});
      top = std::isnan(value) || value > top ? value : top;
      total += value;
    });
    return kind == pooling::largest ? top : total / count;
  });
}

array adaptively_pooled(const array& x, both size) {
  const auto edge = [&](int64_t i, std::size_t axis) {
    return static_cast<double>(i * x.shape[2 + axis]) / static_cast<double>(size[axis]);
  };
  const index4 shape{x.shape[0], x.shape[1], size[0], size[1]};
  return tabulate(shape, [&](int64_t n, int64_t c, int64_t down, int64_t across) {
    double total = 0;
    double count = 0;
    for (auto row = static_cast<int64_t>(edge(down, 0)); double(row) < edge(down + 1, 0); ++row) {
      for (auto col = static_cast<int64_t>(edge(across, 1)); double(col) < edge(across + 1, 1);
           ++col, ++count) {
        total += element(x, {n, c, row, col});
      }
    }
    return total / count;
  });
}

array attended(const array& q, const array& k, const array& v, const array& bias, bool causal,
               double scale) {
  const int64_t queries = q.shape[2];
  const int64_t keys = k.shape[2];
  const array added = broadcast(bias, {q.shape[0], q.shape[1], queries, keys});
  numbers weights;
  const index4 shape{q.shape[0], q.shape[1], queries, v.shape[3]};
  return tabulate(shape, [&](int64_t n, int64_t head, int64_t i, int64_t d) {
    const int64_t shared = head / (q.shape[1] / k.shape[1]);
    if (d == 0) {
      numbers scores;
      for (int64_t j = 0; j < keys; ++j) {
        double dot = 0;
        for (int64_t e = 0; e < q.shape[3]; ++e) {
          dot += element(q, {n, head, i, e}) * element(k, {n % k.shape[0], shared, j, e});
        }
        const bool is_future = causal && keys - j < queries - i;
        scores.push_back(is_future ? -infinity : dot * scale + element(added, {n, head, i, j}));
      }
      weights = softmax_of(scores);
    }
    double total = 0;
    for (int64_t j = 0; j < keys; ++j) {
      total += weights.data()[j] * element(v, {n % v.shape[0], shared, j, d});
    }
    return total;
  });
}

array rotated(const array& x, const array& positions, const array& frequencies, bool interleaved) {
  const std::size_t half = frequencies.values.size();
  array result = x;
  for (std::size_t row = 0; row * 2 * half < x.values.size(); ++row) {
    for (std::size_t i = 0; i < half; ++i) {
      const double angle = positions.values[row % positions.values.size()] * frequencies.values[i];
      const std::size_t a = row * 2 * half + (interleaved ? 2 * i : i);
      const std::size_t b = a + (interleaved ? 1 : half);
      result.values[a] = x.values[a] * std::cos(angle) - x.values[b] * std::sin(angle);
      result.values[b] = x.values[a] * std::sin(angle) + x.values[b] * std::cos(angle);
    }
  }
  return result;
}

}  // namespace reference
