// Counting elements into bins. These run at once.
#pragma once

#include <algorithm>
#include <cmath>
#include <utility>

#include <weft/arrays/stored.hpp>
#include <weft/runtime/parallel.hpp>

namespace weft {

struct bincount_options {
  /// The result has at least so many bins.
  index_t minlength = 0;
};

template <class Edge>
struct histogram_result {
  tensor<index_t, 1> counts;
  /// One more than the bins. A bin holds its lower edge, and the last one its upper edge too.
  tensor<Edge, 1> edges;
};

namespace detail {

template <class T>
using edge_t = std::conditional_t<inexact_element<T>, compute_t<real_t<T>>, double>;

inline namespace WEFT_ISA {

/// The totals of `add(first, last, table)` over parts of `count` elements. Each part has its own
/// table. The parts depend only on the sizes, so sums do not depend on the threads.
template <class Sum, class Add>
tensor<Sum, 1> tallied(std::string_view operation, index_t count, index_t bins, Add add) {
  tensor<Sum, 1> totals = filled(unset<Sum, 1>(operation, {bins}), Sum{});
  const index_t parts = clamped(count / greater(8 * tuning.line_tile, 16 * bins), 1, 32);
  // A spare line keeps threads apart.
  const index_t pitch = round_up(bins, cache_line / size_of<Sum>) + cache_line / size_of<Sum>;
  tensor<Sum, 1> others = filled(unset<Sum, 1>(operation, {(parts - 1) * pitch}), Sum{});
  const index_t size = ceil_div(count, parts);
  run_tasks({}, workers_for({}, 2 * static_cast<double>(count)), parts,
            [&](index_t first, index_t last, int /*slot*/) {
              for (index_t p = first; p < last; ++p) {
                add(p * size, lesser((p + 1) * size, count),
                    p == 0 ? totals.data() : others.data() + (p - 1) * pitch);
              }
            });
  for (index_t p = 0; p + 1 < parts; ++p) {
    for (index_t bin = 0; bin < bins; ++bin) totals.data()[bin] += others.data()[p * pitch + bin];
  }
  return totals;
}

template <class X>
auto real_row(std::string_view operation, const X& x, const auto& shape) {
  using T = real_t<element_t<X>>;
  constexpr bool is_real = !complex_element<element_t<X>>;
  static_assert(is_real,
                "weft::histogram, bincount: the numbers must be real; use real(z) or abs(z)");
  if constexpr (is_real && check_no_gradient<X>()) {
    return stored_row<element_t<X>>(operation, x, shape);
  } else {
    return stored_row(operation, after_error<T>());
  }
}

template <class Id>
index_t bins_for(const tensor_view<const Id, 1>& ids, index_t least) {
  static_assert(std::is_integral_v<Id>, "weft::bincount: it counts integers; else use histogram");
  if (least < 0) fail<shape_error>("bincount", {"the least length cannot be ", least});
  if (ids.size() == 0) return least;
  const auto [low, high] = extremes_of(ids);
  if (to_index(low) < 0 || to_index(high) >= max_elements)
    fail<index_error>("bincount", {"there is no bin ", to_index(low) < 0 ? low : high});
  return greater(to_index(high) + 1, least);
}

/// Evenly spaced edges, rounded as NumPy's `linspace` rounds them.
template <class Edge>
tensor<Edge, 1> edges_between(double low, double high, index_t bins) {
  if (bins < 1 || bins >= max_elements)
    fail<shape_error>("histogram", {"cannot make ", bins, " bins"});
  if (!std::isfinite(static_cast<Edge>(low)) || !std::isfinite(static_cast<Edge>(high)) ||
      !std::isfinite(high - low)) {
    fail<shape_error>("histogram",
                      {"the range is not finite; give one, as in histogram(x, bins, low, high)"});
  }
  if (low > high) fail<shape_error>("histogram", {"the range's low end is above its high end"});
  const double spread = low == high ? 0.5 : 0;
  low -= spread;
  high += spread;
  tensor<Edge, 1> edges =
      arange<double>(bins + 1) * ((high - low) / static_cast<double>(bins)) + low;
  edges(bins) = static_cast<Edge>(high);
  if (!std::isfinite(static_cast<double>(bins) / (high - low)) ||
      std::adjacent_find(edges.begin(), edges.end(), [](Edge a, Edge b) { return a >= b; }) !=
          edges.end())
    fail<shape_error>("histogram", {"the range is too narrow for ", bins, " bins"});
  return edges;
}

/// Arithmetic guesses each element's bin, and the edges have the last word.
template <class T>
histogram_result<edge_t<T>> binned(const tensor_view<const T, 1>& x, index_t bins, double from,
                                   double to) {
  using Edge = edge_t<T>;
  tensor<Edge, 1> edges = edges_between<Edge>(from, to, bins);
  const auto add = [bins, edge = edges.data(), in = x.data()](index_t first, index_t last,
                                                              index_t* counts) {
    const index_t top = bins - 1;
    const Edge low = edge[0];
    const Edge high = edge[bins];
    const double scale = static_cast<double>(bins) / (static_cast<double>(high) - low);
    for (index_t i = first; i < last; ++i) {
      const auto given = static_cast<Edge>(in[i]);
      // NaN becomes the low end, and is not counted either.
      const Edge value = std::min(high, std::max(low, given));
      auto bin = lesser(static_cast<index_t>((static_cast<double>(value) - low) * scale), top);
      while (value < edge[bin]) --bin;
      while (value >= edge[bin + 1] && bin < top) ++bin;
      counts[bin] += value == given ? 1 : 0;
    }
  };
  return {tallied<index_t>("histogram", x.size(), bins, add), std::move(edges)};
}

}  // namespace WEFT_ISA
}  // namespace detail

inline namespace WEFT_ISA {

/// How often each number from 0 up to the largest occurs among `ids`.
template <expression Ids>
tensor<index_t, 1> bincount(const Ids& ids, bincount_options options = {}) {
  const auto row = detail::stored_row("bincount", ids);
  return detail::tallied<index_t>("bincount", row.size(), detail::bins_for(row, options.minlength),
                                  [in = row.data()](index_t first, index_t last, index_t* counts) {
                                    WEFT_UNROLL_BY_4
                                    for (index_t i = first; i < last; ++i) ++counts[+in[i]];
                                  });
}

/// The sum of the weights of each number. It is made in `double`, and has the type of floating
/// weights.
template <expression Ids, expression Weights>
auto bincount(const Ids& ids, const Weights& weights, bincount_options options = {}) {
  using W = detail::element_t<Weights>;
  const auto row = detail::stored_row("bincount", ids);
  const auto each = detail::real_row("bincount", weights, ids.shape());
  const auto add = [in = row.data(), by = each.data()](index_t first, index_t last, double* sums) {
    WEFT_UNROLL_BY_4
    for (index_t i = first; i < last; ++i) sums[+in[i]] += static_cast<double>(by[i]);
  };
  return tensor<std::conditional_t<detail::floating_element<W>, W, double>, 1>(
      detail::tallied<double>("bincount", row.size(), detail::bins_for(row, options.minlength),
                              add));
}

/// Counts the elements in `bins` equal steps from `low` to `high`. Others, and NaN, are left out.
template <expression X>
histogram_result<detail::edge_t<detail::element_t<X>>> histogram(const X& x, index_t bins,
                                                                 double low, double high) {
  return detail::binned(detail::real_row("histogram", x, x.shape()), bins, low, high);
}

/// From the least element to the largest.
template <expression X>
histogram_result<detail::edge_t<detail::element_t<X>>> histogram(const X& x, index_t bins = 10) {
  const auto row = detail::real_row("histogram", x, x.shape());
  if (row.size() == 0) return detail::binned(row, bins, 0, 1);
  const auto [low, high] = detail::extremes_of(row);
  return detail::binned(row, bins, static_cast<double>(low), static_cast<double>(high));
}

}  // namespace WEFT_ISA
}  // namespace weft
