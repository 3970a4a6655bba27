#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

#include <weft/cpu/picker.hpp>
#include <weft/expr/slice.hpp>
#include <weft/expr/take.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

/// What a rule of expr/take.hpp says, as values, so that all rules share their code.
struct index_rule {
  std::string_view name;
  bool is_along;
  bool allows_negative;
};

template <class Rule>
inline constexpr index_rule rule_of{Rule::name, Rule::is_along, Rule::allows_negative};

/// Throws unless each index in the stage's second operand lies within an `axis` of `size`.
template <class Index>
void check_indices(const index_rule& rule, const bound_stage& s, int axis, index_t size) {
  const row_major_picker all(s.operands[1]);
  const index_t total = s.operands[1].count();
  list<Index, built_tuning.index_chunk> indices;
  for (index_t first = 0; first < total; first += built_tuning.index_chunk) {
    const index_t count = lesser(built_tuning.index_chunk, total - first);
    all.fetch(first, 1, count, reinterpret_cast<std::byte*>(indices.begin()));
    for (index_t i = 0; i < count; ++i) {
      checked_index(rule.name, to_index(indices[i]), axis, size, rule.allows_negative);
    }
  }
}

/// Each element is one of the first operand, at an offset that is linear in the element's own index
/// and in the index that the second operand holds for it.
template <index_t Bytes, class Index>
class take_picker final : public indexed_picker {
 public:
  take_picker(const index_rule& rule, const bound_stage& s, int axis)
      : indexed_picker(s.shape, s.rank, Bytes),
        rule_(rule),
        stage_(s),
        values_(s.operands[0]),
        indices_(s.operands[1]),
        axis_(axis),
        size_(s.operands[0].shape[axis]),
        stride_(values_.strides[axis]) {
    values_.strides[axis] = 0;
    if (rule.is_along) return;
    const int inserted = s.operands[1].rank;
    for (int a = axis; a < s.rank; ++a) {
      values_.strides[a] = a < axis + inserted ? 0 : s.operands[0].strides[a - inserted + 1];
    }
    indices_.strides = {};
    for (int a = 0; a < inserted; ++a) indices_.strides[axis + a] = s.operands[1].strides[a];
  }

  void check() const override { check_indices<Index>(rule_, stage_, axis_, size_); }

 private:
  static index_t position_of(Index index, index_t size) {
    const index_t at = to_index(index);
    return at < 0 ? at + size : at;
  }

  void pick(const run& elements, std::byte* out) const override {
    const index_t value_at = values_.offset_of(elements.index, rank_);
    const index_t value_step = elements.step * values_.strides[elements.axis];
    const index_t index_at = indices_.offset_of(elements.index, rank_);
    const index_t index_step = elements.step * indices_.strides[elements.axis];
    list<Index, built_tuning.index_chunk> indices;
    auto* raw = reinterpret_cast<std::byte*>(indices.begin());
    if (index_step == 0) {
      read_run(indices_, index_at, 0, 1, raw);
      return read_run(values_, value_at + position_of(indices[0], size_) * stride_, value_step,
                      elements.count, out);
    }
    for (index_t first = 0; first < elements.count; first += built_tuning.index_chunk) {
      const index_t count = lesser(built_tuning.index_chunk, elements.count - first);
      read_run(indices_, index_at + first * index_step, index_step, count, raw);
      gather(value_at + first * value_step, value_step, {indices.begin(), static_cast<int>(count)},
             out + first * Bytes);
    }
  }

  void gather(index_t at, index_t step, table<const Index> indices, std::byte* out) const {
    // In locals, because for all the compiler knows a store to `out` changes the members.
    const picker* const picked = picker_of(values_);
    const std::byte* const memory = picked == nullptr ? address_of(values_, 0) : nullptr;
    const index_t size = size_;
    const index_t stride = stride_;
    for (const Index index : indices) {
      const index_t from = at + position_of(index, size) * stride;
      if (picked == nullptr) [[likely]] {
        std::memcpy(out, memory + from * Bytes, Bytes);
      } else {
        picked->fetch(from, 0, 1, out);
      }
      at += step;
      out += Bytes;
    }
  }

  const index_rule& rule_;
  const bound_stage& stage_;
  /// The operands, with a stride for each axis of the result.
  bound_operand values_;
  bound_operand indices_;
  int axis_;
  index_t size_;
  index_t stride_;
};

template <index_t Bytes, class Index>
WEFT_ENGINE const picker& make_take(workspace& space, const index_rule& rule, const bound_stage& s,
                                    int axis) {
  return space.make<take_picker<Bytes, Index>>(rule, s, axis);
}
WEFT_PREBUILT(make_take<2, std::int32_t>);
WEFT_PREBUILT(make_take<2, std::int64_t>);
WEFT_PREBUILT(make_take<4, std::int32_t>);
WEFT_PREBUILT(make_take<4, std::int64_t>);
WEFT_PREBUILT(make_take<8, std::int32_t>);
WEFT_PREBUILT(make_take<8, std::int64_t>);

}  // namespace WEFT_ISA

template <int Axis, class Rule, class T, class Values, class Index>
struct cpu_implementation<this_isa, take_op<Axis, Rule>, T, Values, Index> {
  static const picker& make(workspace& space, const bound_stage& s) {
    return make_take<size_of<T>, Index>(space, rule_of<Rule>, s, Axis);
  }
};

}  // namespace weft::detail
