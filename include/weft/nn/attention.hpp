// Scaled dot-product attention, which never stores the scores.
#pragma once

#include <cmath>
#include <optional>
#include <utility>

#include <weft/nn/checks.hpp>

namespace weft {

struct attention_options {
  /// A query sees only the keys up to its own position. The last query is at the last key.
  bool causal = false;
  /// What the scores are multiplied by: by default, `1 / sqrt(dim)`.
  std::optional<double> scale{};
};

namespace detail {

namespace accel {
struct attention_kernel;
}  // namespace accel

namespace adjoints {
struct attending;
}  // namespace adjoints

/// Its operands are the queries, keys and values, and perhaps a mask.
struct attention_op {
  static constexpr node_facts facts{.kind = node_kind::producer,
                                    .name = "attention",
                                    .needs_memory = true,
                                    .kernel = pattern::attention_epilogue};
  using on_gpu = accel::attention_kernel;
  using adjoint = adjoints::attending;
  double scale;
  /// As wide as the scale, so that the operation has no padding and can be compared by its bytes.
  index_t is_causal;
};

WEFT_NOINLINE inline attention_op checked_attention(const shape_t<4>& q, const shape_t<4>& k,
                                                    const shape_t<4>& v,
                                                    const attention_options& options) {
  const auto require = [&](bool holds, const char* what, index_t a, const char* how, index_t b) {
    if (holds) return;
    fail<shape_error>("attention", {"queries ", q, ", keys ", k, " and values ", v,
                                    " do not agree: ", what, a, how, b});
  };
  require(k[0] == q[0] || k[0] == 1, "batches of ", q[0], " != ", k[0]);
  require(v[0] == q[0] || v[0] == 1, "batches of ", q[0], " != ", v[0]);
  require(k[1] == v[1], "heads ", k[1], " != ", v[1]);
  require(k[1] == 0 ? q[1] == 0 : q[1] % k[1] == 0, "", k[1], " heads do not divide ", q[1]);
  require(k[2] == v[2], "lengths ", k[2], " != ", v[2]);
  require(q[3] == k[3], "dims ", q[3], " != ", k[3]);
  return {options.scale.value_or(1 / std::sqrt(static_cast<double>(greater(q[3], 1)))),
          options.causal ? 1 : 0};
}

template <class Q, class K, class V>
inline constexpr bool suit_attention = rank_of<Q> == 4 && rank_of<K> == 4 && rank_of<V> == 4 &&
                                       may_equal(shape_of<Q>[3], shape_of<K>[3]) &&
                                       may_equal(shape_of<K>[2], shape_of<V>[2]);

template <class Q, class K, class V, class... Mask>
auto attend(const attention_options& options, Q&& q, K&& k, V&& v, Mask&&... mask) {
  const attention_op op = checked_attention(q.shape(), k.shape(), v.shape(), options);
  shape_t<4> shape = q.shape();
  shape[3] = k.extent(2);
  (check_broadcasts_to("attention", mask.stored_shape().data(), rank_of<Mask>, shape.data(), 4),
   ...);
  shape[3] = v.extent(3);
  checked_count("attention", shape);
  using T = type_of<floating_type(
      dtype_of<promote_t<element_t<Q>, promote_t<element_t<K>, element_t<V>>>>)>;
  constexpr static_shape known = shape_of<Q>;
  constexpr index_t dim = shape_of<V>[3];
  return make_node<T, sizes<known[0], known[1], known[2], dim>>(
      shape, op, std::forward<Q>(q), std::forward<K>(k), std::forward<V>(v),
      std::forward<Mask>(mask)...);
}

}  // namespace detail

/// `softmax(q k^T * scale) v` for each head of `[batch, heads, length, dim]`. Keys and values may
/// have fewer heads, each shared by neighbouring query heads. A query that sees no key gives zeros.
template <expression Q, expression K, expression V>
auto attention(Q&& q, K&& k, V&& v, const attention_options& options = {}) {
  constexpr bool fits = detail::suit_attention<Q, K, V>;
  static_assert(fits, "weft::attention: q, k and v are [batch, heads, length, dim], and agree");
  if constexpr (fits) {
    return detail::attend(options, std::forward<Q>(q), std::forward<K>(k), std::forward<V>(v));
  } else {
    return detail::after_error();
  }
}

/// The mask broadcasts to `[batch, heads, queries, keys]`. One of `bool` keeps the keys where it is
/// true, and a floating one is added to the scores.
template <expression Q, expression K, expression V, expression Mask>
auto attention(Q&& q, K&& k, V&& v, Mask&& mask, const attention_options& options = {}) {
  constexpr bool fits = detail::suit_attention<Q, K, V>;
  constexpr bool is_mask =
      detail::rank_of<Mask> <= 4 && !detail::integer_element<detail::element_t<Mask>>;
  static_assert(fits, "weft::attention: q, k and v are [batch, heads, length, dim], and agree");
  static_assert(is_mask, "weft::attention: the mask is bool or floating, and of rank 4 at most");
  if constexpr (fits && is_mask) {
    return detail::attend(options, std::forward<Q>(q), std::forward<K>(k), std::forward<V>(v),
                          std::forward<Mask>(mask));
  } else {
    return detail::after_error();
  }
}

}  // namespace weft
