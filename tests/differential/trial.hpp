// One run of a generated expression: draws its sizes, its operands' layouts and a destination, and
// compares the result with the reference evaluator's.
#pragma once

#include <algorithm>
#include <filesystem>
#include <random>
#include <stdexcept>
#include <string>
#include <tuple>
#include <vector>

#include <weft/weft.hpp>

#include "support/compare.hpp"

namespace differential {

using reference::integers;
using weft::index_t;

/// Abandons a trial whose sizes came out too large.
struct too_large {};

class trial {
 public:
  /// If `dump` is not empty, the sizes, operands and result go to files that start with it.
  /// One in three is tidy, like most programs: its tensors are row-major, and sizes and operands
  /// repeat. Those reach the short cuts and have twins, and there one axis can pass for another.
  trial(unsigned seed, std::string dump)
      : random_(seed), dump_(std::move(dump)), is_tidy_(seed % 3 == 0) {}

  /// The run-time numbers that the expression names. Each of the next functions appends to them.
  integers n;

  index_t between(index_t least, index_t most) {
    return least + static_cast<index_t>(random_() % static_cast<unsigned>(most - least + 1));
  }

  void number(index_t least, index_t most) { n.push_back(between(least, most)); }

  void size(index_t least) {
    constexpr index_t wide[] = {7, 8, 9, 15, 16, 17, 31, 33, 64, 70};
    const index_t kind = between(0, 23);
    if (!is_tidy_ || last_size_ <= least || between(0, 1) == 0) {
      last_size_ = kind == 0 ? least : kind < 6 ? wide[between(0, 9)] : between(1, 5);
    }
    n.push_back(last_size_);
  }

  /// A size that broadcasts to `full`.
  void size_or_one(index_t full) { n.push_back(between(0, 4) == 0 ? 1 : full); }

  /// Two sizes that add up to `total`.
  void terms(index_t total) {
    const index_t first = between(0, total);
    n.insert(n.end(), {first, total - first});
  }

  /// `count` sizes that multiply to `total`.
  void factors(index_t total, int count) {
    for (; count > 1; --count) {
      index_t factor = between(1, 9);
      while (total % factor != 0) --factor;
      n.push_back(factor);
      total /= factor;
    }
    n.push_back(total);
  }

  /// A size, and a start, stop and step that select `count` of its elements.
  void window(index_t count) {
    const index_t step = between(1, 2);
    const index_t before = between(0, 2);
    const index_t after = between(0, 2);
    const index_t size = before + count * step + after;
    if (between(0, 2) != 0) {
      n.insert(n.end(), {size, before, size - after, step});
    } else {
      n.insert(n.end(), {size, -1 - after, before - 1 - size, -step});
    }
  }

  static void limit(std::initializer_list<index_t> shape) {
    index_t span = 1;
    for (const index_t size : shape) {
      span *= std::max<index_t>(size, 1);
      if (span > most_elements) throw too_large{};
    }
  }

  /// Small whole numbers. Operands of one type lie in one buffer, and may overlap.
  template <class T, std::size_t Rank>
  WEFT_NOINLINE weft::tensor_view<const T, Rank> operand(const std::array<index_t, Rank>& shape) {
    const integers sizes = testing::list_of(shape);
    const placed where = is_tidy_ ? place_again(sizes) : place(sizes, true);
    operands_.push_back(where);
    const weft::tensor_view<const T, Rank> x = view_at<T, Rank>(where);
    if (!dump_.empty()) {
      save("x" + std::to_string(operands_.size() - 1), testing::values_of(x));
    }
    return x;
  }

  /// Evaluates into the operands' buffer, so that the destination often overlaps them.
  /// Its elements are `Dest`, or the expression's if that is `void`.
  template <class Dest, weft::expression E>
  void check(const E& expression, const reference::array& expected, double tolerance) {
    using T = std::conditional_t<std::is_void_v<Dest>, typename E::value_type, Dest>;
    const std::vector<output> outputs{output_for<T>(testing::list_of(expression.shape()))};
    check_outputs(outputs, {expected}, tolerance, [&] {
      weft::eval_into(view_at<T, E::rank>(outputs[0].where), expression, {.threads = &threads()});
    });
  }

  /// Destinations that overlap each other must be refused. Then it draws others.
  template <class Dest, class Formulas, class... Arrays>
  void check(const Formulas& formulas, const std::tuple<Arrays...>& expected, double tolerance) {
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      using results = decltype(weft::eval(formulas));
      for (bool is_done = false; !is_done;) {
        const std::vector<output> outputs{
            output_for<typename std::tuple_element_t<I, results>::value_type>(
                std::get<I>(expected).shape)...};
        is_done = check_outputs(outputs, {std::get<I>(expected)...}, tolerance, [&] {
          const std::tuple dests{
              view_at<typename std::tuple_element_t<I, results>::value_type,
                      std::tuple_element_t<I, results>::rank>(outputs[I].where)...};
          weft::eval_into(dests, formulas, {.threads = &threads()});
        });
      }
    }
    (std::index_sequence_for<Arrays...>());
  }

 private:
  static constexpr index_t most_elements = 3000;
  static constexpr index_t buffer_size = 4 * most_elements;

  struct placed {
    integers shape;
    integers strides;
    index_t first = 0;
  };

  struct output {
    placed where;
    /// Reads the whole buffer of its type.
    reference::array (*read)(trial&);

    /// Where in that its elements lie, in row-major order.
    std::vector<std::size_t> places() const {
      std::vector<std::size_t> all;
      for (const index_t offset : reference::offsets_of(where.shape, where.strides)) {
        all.push_back(static_cast<std::size_t>(where.first + offset));
      }
      return all;
    }
  };

  static weft::thread_pool& threads() {
    static weft::thread_pool three({.threads = 3});
    return three;
  }

  template <class T>
  WEFT_NOINLINE output output_for(const integers& shape) {
    return {place_again(shape), [](trial& t) { return testing::values_of(t.buffer<T>()); }};
  }

  WEFT_NOINLINE placed place(const integers& shape, bool may_repeat) {
    std::vector<std::size_t> order;
    const bool is_plain = is_tidy_ || between(0, 2) == 0;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      const index_t at = is_plain ? 0 : between(0, static_cast<index_t>(axis));
      order.insert(order.begin() + at, axis);
    }
    placed result{shape, shape};
    index_t span = 1;
    for (const std::size_t axis : order) {
      const index_t kind = is_plain ? -1 : between(0, 11);
      const index_t size = std::max<index_t>(shape[axis], 1);
      if (kind <= 1 && kind >= 0) span = kind == 0 ? 2 * span : span + 1;
      result.strides[axis] = kind == 2 && may_repeat ? 0 : kind >= 10 ? -span : span;
      if (result.strides[axis] < 0) result.first += (size - 1) * span;
      span *= size;
    }
    if (span > buffer_size) return place(shape, may_repeat);
    // Such a tensor is a row of a larger one that starts there, as `slice(x, 0)` is of `x`.
    if (is_tidy_ && between(0, 1) == 0) return result;
    result.first += between(0, std::min(buffer_size - span, between(0, 1) == 0 ? 20 : buffer_size));
    return result;
  }

  /// Half the time, exactly where an operand of the same shape lies.
  WEFT_NOINLINE placed place_again(const integers& shape) {
    for (const placed& x : operands_) {
      const bool repeats = std::count(x.strides.begin(), x.strides.end(), 0) > 0;
      if (x.shape == shape && !repeats && between(0, 1) == 0) return x;
    }
    return place(shape, false);
  }

  template <class T>
  WEFT_NOINLINE weft::tensor<T, 1>& buffer() {
    auto& values = std::get<weft::tensor<T, 1>>(buffers_);
    if (values.size() == 0) {
      values = weft::empty<T>(buffer_size);
      const index_t least = std::is_unsigned_v<T> ? 0 : -3;
      for (T& value : values) value = static_cast<T>(static_cast<float>(between(least, 3)));
    }
    return values;
  }

  template <class T, std::size_t Rank>
  WEFT_NOINLINE weft::tensor_view<T, Rank> view_at(const placed& where) {
    std::array<index_t, Rank> shape{};
    std::array<index_t, Rank> strides{};
    for (std::size_t axis = 0; axis != Rank; ++axis) {
      shape[axis] = where.shape[axis];
      strides[axis] = where.strides[axis];
    }
    return weft::strided_view(buffer<T>().data() + where.first, shape, strides);
  }

  static bool any_overlap(const std::vector<output>& outputs) {
    for (auto a = outputs.begin(); a != outputs.end(); ++a) {
      std::vector<bool> is_taken(buffer_size);
      for (const std::size_t at : a->places()) is_taken[at] = true;
      for (auto b = outputs.begin(); b != a; ++b) {
        const std::vector<std::size_t> places = b->places();
        if (a->read == b->read &&
            std::any_of(places.begin(), places.end(), [&](std::size_t at) { return is_taken[at]; }))
          return true;
      }
    }
    return false;
  }

  /// Returns false if the destinations overlapped, and were rightly left alone.
  WEFT_NOINLINE bool check_outputs(const std::vector<output>& outputs,
                                   const std::vector<reference::array>& expected, double tolerance,
                                   weft::detail::function_ref<void()> evaluate) {
    std::vector<reference::array> before;
    before.reserve(outputs.size());
    for (const output& out : outputs) before.push_back(out.read(*this));
    bool was_refused = false;
    try {
      evaluate();
    } catch (const weft::shape_error&) {
      was_refused = true;
      if (!any_overlap(outputs)) throw;
    }
    if (!was_refused && any_overlap(outputs))
      throw std::runtime_error("it wrote to destinations that overlap");
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      const reference::array after = outputs[i].read(*this);
      for (const output& out : outputs) {
        if (was_refused || out.read != outputs[i].read) continue;
        for (const std::size_t at : out.places()) before[i].values[at] = after.values[at];
      }
      if (!compare(after, before[i], 0))
        throw std::runtime_error("it wrote outside the destination");
      if (!was_refused) check_values(i, outputs[i], after, expected[i], tolerance);
    }
    if (!dump_.empty()) weft::save_npy(dump_ + "n.npy", weft::view(n));
    return !was_refused;
  }

  void check_values(std::size_t i, const output& out, const reference::array& buffer,
                    const reference::array& expected, double tolerance) const {
    reference::numbers values;
    for (const std::size_t at : out.places()) values.push_back(buffer.values[at]);
    const reference::array result{out.where.shape, values};
    if (const auto same = compare(result, expected, tolerance); !same) {
      throw std::runtime_error("output " + std::to_string(i) + ": " + same.complaint);
    }
    if (!dump_.empty()) save("result" + std::to_string(i), result);
  }

  /// As one vector: the rank, the shape and the values.
  void save(const std::string& name, const reference::array& x) const {
    reference::numbers all{static_cast<double>(x.rank())};
    for (const index_t size : x.shape) all.push_back(static_cast<double>(size));
    all.insert(all.end(), x.values.begin(), x.values.end());
    weft::save_npy(dump_ + name + ".npy", weft::view(all));
  }

  template <class... T>
  using buffers = std::tuple<weft::tensor<T, 1>...>;

  std::mt19937 random_;
  std::string dump_;
  bool is_tidy_;
  index_t last_size_ = 0;
  std::vector<placed> operands_;
  buffers<float, double, weft::f16, weft::bf16, std::int8_t, std::uint8_t, std::int16_t,
          std::int32_t, std::int64_t>
      buffers_;
};

struct generated_case {
  const char* text;
  void (*run)(trial&);
};

}  // namespace differential
