// The gradients of `attention`. The weights of the keys were never stored, so they are computed
// again, for a block of queries at a time.
#pragma once

#include <limits>

#include <weft/eager/summed_to.hpp>
#include <weft/expr/slice.hpp>
#include <weft/grad/adjoints/operands.hpp>
#include <weft/nn/attention.hpp>

namespace weft::detail::adjoints {

/// Some indices along each of four axes.
struct block4d {
  shape_t<4> first;
  shape_t<4> count;

  /// That part of `x`. Leading axes that it lacks, and those of size 1, are broadcast: they keep
  /// size 1.
  template <class T, std::size_t Rank>
  tensor_view<T, 4> of(const tensor_view<T, Rank>& x) const {
    shape_t<4> shape{1, 1, 1, 1};
    shape_t<4> strides{};
    T* start = x.data();
    for (std::size_t axis = 4 - Rank, own = 0; axis < 4; ++axis, ++own) {
      strides[axis] = x.strides().data()[own];
      if (x.shape().data()[own] == 1) continue;
      shape[axis] = count[axis];
      start += first[axis] * strides[axis];
    }
    return {start, shape, strides};
  }

  /// With the first `size` indices along the last axis.
  block4d with_last(index_t size) const { return {first, {count[0], count[1], count[2], size}}; }
};

inline namespace WEFT_ISA {

/// The scores of some queries, `[batch, heads, queries, keys]`, and the gradients that they give.
/// In the products, the heads that share keys count as more queries of one head.
template <class Call>
class score_block {
  using T = seed_t<Call>;
  using values = tensor_view<const T, 4>;
  static constexpr T hidden = -std::numeric_limits<T>::infinity();

 public:
  score_block(const Call& call, const block4d& scores, index_t sharing)
      : call_(call),
        scores_(scores),
        keys_{{scores.first[0], scores.first[1] / sharing, 0, 0},
              {scores.count[0], scores.count[1] / sharing, scores.count[3], 0}} {}

  void add(const attention_op& op) const {
    const index_t dim = call_.template shape<0>()[3];
    const index_t value_dim = call_.template shape<2>()[3];
    const auto scale = static_cast<T>(op.scale);
    const values q = grouped(values_as<T>(scores_.with_last(dim).of(operand<0>())));
    const values k = values_as<T>(keys_.with_last(dim).of(operand<1>()));
    const values seed = grouped(scores_.with_last(value_dim).of(values(call_.seed())));

    tensor<T, 4> weights = product(q, turned(k));
    weigh(with_shape<T>(weights, scores_.count), scale, op.is_causal != 0);
    if constexpr (wants<2>) add_part<2>(keys_.with_last(value_dim), product(turned(weights), seed));
    if constexpr (wants<0> || wants<1> || wants<3>) {
      const values v = values_as<T>(keys_.with_last(value_dim).of(operand<2>()));
      tensor<T, 4> slopes = product(seed, turned(v));
      // What is hidden may hold anything, and 0 times NaN would be NaN.
      const auto seen = weft::where(weights == 0, 0, weights * slopes);
      weft::eval_into(slopes, seen - weights * weft::sum<-1>(seen, keepdims));
      if constexpr (wants<0>)
        add_part<0>(scores_.with_last(dim), product(slopes, finite_scaled(k, scale)));
      if constexpr (wants<1>)
        add_part<1>(keys_.with_last(dim), product(turned(slopes), finite_scaled(q, scale)));
      if constexpr (wants<3>) add_part<3>(scores_, slopes);
    }
  }

 private:
  template <int K>
  static constexpr bool wants = [] {
    if constexpr (K < static_cast<int>(Call::arity)) return Call::template wants<K>;
    return false;
  }();

  template <int K>
  auto operand() const {
    const auto x = call_.template operand<K>();
    return tensor_view<const element_t<decltype(x)>, decltype(x)::rank>(x);
  }

  static values turned(const values& x) { return weft::transpose<2, 3>(x); }
  static tensor<T, 4> product(const values& a, const values& b) { return product_of(a, b); }
  static tensor<T, 4> finite_scaled(const values& x, T scale) {
    return weft::where(weft::isfinite(x), x * scale, 0);
  }

  values grouped(const values& x) const {
    const index_t heads = keys_.count[1];
    return with_shape<const T, 4>(
        tensor<T, 4>(x), {x.extent(0), heads, x.extent(1) / heads * x.extent(2), x.extent(3)});
  }

  /// Turns the products of queries and keys into weights. A query that sees no key gets zeros.
  void weigh(const tensor_view<T, 4>& x, T scale, bool is_causal) const {
    if constexpr (Call::arity == 3) {
      x *= scale;
    } else if constexpr (std::is_same_v<element_t<decltype(operand<3>())>, bool>) {
      x = weft::where(scores_.of(operand<3>()), x * scale, hidden);
    } else {
      const values mask = values_as<T>(scores_.of(operand<3>()));
      x = weft::where(mask == hidden, hidden, x * scale + mask);
    }
    if (is_causal) {
      const index_t last_key =
          scores_.first[2] + call_.template shape<1>()[2] - call_.template shape<0>()[2];
      const auto queries = arange<index_t>(last_key, last_key + x.extent(2));
      x = weft::where(arange<index_t>(x.extent(3)) > weft::unsqueeze<1>(queries), hidden, x);
    }
    x = weft::exp(x - weft::maximum(weft::max<-1>(x, keepdims), std::numeric_limits<T>::lowest()));
    x *= weft::reciprocal(weft::maximum(weft::sum<-1>(x, keepdims), 1));
  }

  /// `part` has the elements of `block`, of which operand `K` may broadcast some axes.
  template <int K>
  void add_part(const block4d& block, const tensor<T, 4>& part) const {
    const auto whole = call_.template gradient<K>();
    const auto own =
        block.of(tensor_view<element_t<decltype(whole)>, decltype(whole)::rank>(whole));
    add_to(own, summed_to(with_shape<const T>(part, block.count), own.shape()));
  }

  const Call& call_;
  block4d scores_;
  /// The keys or values that those scores are for. The last axis is left to `with_last`.
  block4d keys_;
};

}  // namespace WEFT_ISA

struct attending {
  static constexpr unsigned differentiates = 0b1111;
  static constexpr unsigned reads = 0b1111;
  static constexpr bool reads_result = false;
  /// Of a block, unless the heads that share keys have more for one query.
  static constexpr index_t most_scores = index_t{1} << 19;
  /// Few enough that a causal block leaves out most of the keys that it does not see.
  static constexpr index_t most_queries = 256;

  template <class Call>
  static void add(const attention_op& op, const Call& call) {
    const shape_t<4> q = call.template shape<0>();
    const shape_t<4> k = call.template shape<1>();
    if (call.seed().size() == 0 || k[2] == 0) return;
    const index_t sharing = q[1] / k[1];
    const index_t rows = greater(most_scores / k[2] / sharing, 1);
    const index_t queries = lesser(lesser(rows, most_queries), q[2]);
    const index_t heads = lesser(rows / queries, k[1]) * sharing;
    const index_t batch = greater(rows / queries / k[1], 1);
    for (index_t b = 0; b < q[0]; b += batch) {
      for (index_t h = 0; h < q[1]; h += heads) {
        for (index_t i = 0; i < q[2]; i += queries) {
          const index_t end = lesser(i + queries, q[2]);
          const index_t keys = op.is_causal != 0 ? end + k[2] - q[2] : k[2];
          const block4d scores{{b, h, i, 0},
                               {lesser(batch, q[0] - b), lesser(heads, q[1] - h), end - i, keys}};
          if (keys > 0) score_block<Call>(call, scores, sharing).add(op);
        }
      }
    }
  }
};

}  // namespace weft::detail::adjoints
