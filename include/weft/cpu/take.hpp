#pragma once

#include <cstring>

#include <weft/cpu/source.hpp>
#include <weft/expr/slice.hpp>
#include <weft/expr/take.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

/// Each element is one of the first operand, at an offset that is linear in the element's own index
/// and in the index that the second operand holds for it.
template <class Rule, class T, class Index>
class take_source final : public indexed_source {
 public:
  take_source(const stage& s, int axis)
      : indexed_source(s.shape, s.rank, size_of<T>),
        stage_(s),
        values_(s.operands[0]),
        indices_(s.operands[1]),
        axis_(axis),
        size_(s.operand_shape(0)[axis]),
        stride_(values_.strides[axis]) {
    values_.strides[axis] = 0;
    if (Rule::is_along) return;
    const int inserted = s.operand_rank(1);
    for (int a = axis; a < s.rank; ++a) {
      values_.strides[a] = a < axis + inserted ? 0 : s.operands[0].strides[a - inserted + 1];
    }
    indices_.strides = {};
    for (int a = 0; a < inserted; ++a) indices_.strides[axis + a] = s.operands[1].strides[a];
  }

  void check() const override {
    const row_major_source all(stage_.operands[1], stage_.operand_shape(1), stage_.operand_rank(1));
    const index_t total = count_of(stage_.operand_shape(1), stage_.operand_rank(1));
    chunk indices;
    for (index_t first = 0; first < total; first += chunk_size) {
      const index_t count = lesser(chunk_size, total - first);
      all.fetch(first, 1, count, reinterpret_cast<std::byte*>(indices.begin()));
      for (index_t i = 0; i < count; ++i) {
        checked_index(Rule::name, to_index(indices[i]), axis_, size_, Rule::allows_negative);
      }
    }
  }

 private:
  static constexpr index_t chunk_size = 256;
  using chunk = list<Index, chunk_size>;

  index_t offset_for(Index index) const {
    const index_t at = to_index(index);
    return (at < 0 ? at + size_ : at) * stride_;
  }

  void pick(const run& elements, std::byte* out) const override {
    const index_t value_at = values_.offset_of(elements.index, rank_);
    const index_t value_step = elements.step * values_.strides[elements.axis];
    const index_t index_at = indices_.offset_of(elements.index, rank_);
    const index_t index_step = elements.step * indices_.strides[elements.axis];
    chunk indices;
    auto* raw = reinterpret_cast<std::byte*>(indices.begin());
    if (index_step == 0) {
      indices_.read_run(index_at, 0, 1, raw);
      return values_.read_run(value_at + offset_for(indices[0]), value_step, elements.count, out);
    }
    for (index_t first = 0; first < elements.count; first += chunk_size) {
      const index_t count = lesser(chunk_size, elements.count - first);
      indices_.read_run(index_at + first * index_step, index_step, count, raw);
      for (index_t i = 0; i < count; ++i, out += sizeof(T)) {
        const index_t at = value_at + (first + i) * value_step + offset_for(indices[i]);
        if (values_.picked == nullptr) {
          std::memcpy(out, values_.address(at), sizeof(T));
        } else {
          values_.picked->fetch(at, 0, 1, out);
        }
      }
    }
  }

  const stage& stage_;
  /// The operands, with a stride for each axis of the result.
  operand values_;
  operand indices_;
  int axis_;
  index_t size_;
  index_t stride_;
};

}  // namespace WEFT_ISA

template <int Axis, class Rule, class T, class Values, class Index>
struct cpu_implementation<this_isa, take_op<Axis, Rule>, T, Values, Index> {
  static const source& make(workspace& space, const stage& s) {
    return space.make<take_source<Rule, T, Index>>(s, Axis);
  }
};

}  // namespace weft::detail
