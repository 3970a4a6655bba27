// Looking up rows of a table.
#pragma once

#include <cstdint>
#include <utility>

#include <weft/cpu/take.hpp>
#include <weft/nn/packed.hpp>
#include <weft/nn/quantized.hpp>

namespace weft {
namespace detail {

struct embedding_rule : take_rule {
  static constexpr std::string_view name = "embedding";
  static constexpr bool allows_negative = false;
};

/// Picks rows out of the panels of a `packed` or a `quantized`.
struct laid_out_rows_op {
  static constexpr node_facts facts{
      .kind = node_kind::picker, .name = embedding_rule::name, .widens = widening::never};
  index_t rows;
  /// Of a `quantized`. The rest fills the struct, since operations are compared by their bytes.
  quantized_format format{};
  std::int32_t unused = 0;
};

inline namespace WEFT_ISA {

template <class T, class Stored, class Index>
class laid_out_rows final : public indexed_picker {
 public:
  explicit laid_out_rows(const bound_stage& s)
      : indexed_picker(s.shape, s.rank, size_of<T>), stage_(s) {}

  void check() const override {
    check_indices<Index>(rule_of<embedding_rule>, stage_, 0, stage_.op<laid_out_rows_op>().rows);
  }

 private:
  /// `line` steps through the columns of a row.
  void read_row(index_t row, index_t first, side line, T* out) const {
    if constexpr (std::is_same_v<T, Stored>) {
      read_plain<T>(row, first, line, out);
    } else {
      const quantized_format format = stage_.op<laid_out_rows_op>().format;
      if (!format.is_plain()) return read_coded(format, row, first, line, out);
      if (format.real == dtype::f32) return read_plain<float>(row, first, line, out);
      if (format.real == dtype::f16) return read_plain<f16>(row, first, line, out);
      read_plain<bf16>(row, first, line, out);
    }
  }

  const std::byte* table() const {
    return address_of(stage_.operands[0], stage_.operands[0].offset);
  }

  template <class Real>
  void read_plain(index_t row, index_t first, side line, T* out) const {
    const Real* from =
        reinterpret_cast<const Real*>(table()) + packed_offset(first, row, shape_[rank_ - 1]);
    for (index_t i = 0; i < line.count; ++i)
      out[i * line.to] = from[i * line.from * packed_panel_cols];
  }

  void read_coded(quantized_format format, index_t row, index_t first, side line, T* out) const {
    const std::byte* const panel =
        table() + row / packed_panel_cols * format.panel_bytes(shape_[rank_ - 1]);
    float values[most_block_groups * quantized_group];
    index_t start = -format.block_inputs();  // of the inputs that `values` holds
    for (index_t i = 0, col = first; i < line.count; ++i, col += line.from) {
      if (col < start || col >= start + format.block_inputs()) {
        const index_t block = col / format.block_inputs();
        coded_run run;
        run.load(format, panel + block * format.block_bytes(), row % packed_panel_cols);
        run.decode(format, values);
        start = block * format.block_inputs();
      }
      out[i * line.to] = values[col - start];
    }
  }

  void pick(region& r, std::byte* out) const override {
    int along = r.sides.size() - 1;
    while (along != nowhere && r.axes[along] != rank_ - 1) --along;
    const bound_operand& ids = stage_.operands[1];
    for_each_line(r, along, out, [&](const per_axis& first, std::byte* to) {
      read_row(position_at<Index>(ids, ids.offset_of(first, rank_ - 1), 0), first[rank_ - 1],
               along == nowhere ? side{} : r.sides[along], reinterpret_cast<T*>(to));
    });
  }

  const bound_stage& stage_;
};

template <class T, class Stored, class Index>
WEFT_ENGINE const picker& make_laid_out_rows(workspace& space, const bound_stage& s) {
  return space.make<laid_out_rows<T, Stored, Index>>(s);
}
WEFT_PREBUILT(make_laid_out_rows<float, float, std::int32_t>);
WEFT_PREBUILT(make_laid_out_rows<float, float, std::int64_t>);
WEFT_PREBUILT(make_laid_out_rows<f16, f16, std::int32_t>);
WEFT_PREBUILT(make_laid_out_rows<f16, f16, std::int64_t>);
WEFT_PREBUILT(make_laid_out_rows<bf16, bf16, std::int32_t>);
WEFT_PREBUILT(make_laid_out_rows<bf16, bf16, std::int64_t>);
WEFT_PREBUILT(make_laid_out_rows<float, std::uint8_t, std::int32_t>);
WEFT_PREBUILT(make_laid_out_rows<float, std::uint8_t, std::int64_t>);

}  // namespace WEFT_ISA

template <class T, class Stored, class Index>
struct cpu_implementation<this_isa, laid_out_rows_op, T, Stored, Index> {
  static const picker& make(workspace& space, const bound_stage& s) {
    return make_laid_out_rows<T, Stored, Index>(space, s);
  }
};

template <class Ids>
inline constexpr bool are_ids = integer_element<element_t<Ids>>&& rank_of<Ids> < max_rank;

}  // namespace detail

/// The rows of a `[rows, dim]` table that `ids` name: their shape, with `dim` added. Ids are
/// checked when the result is evaluated, and may not be negative.
template <expression Table, expression Ids>
auto embedding(Table&& table, Ids&& ids) {
  constexpr bool fits = detail::rank_of<Table> == 2 && detail::are_ids<Ids>;
  static_assert(fits, "weft::embedding: the table has rank 2, and ids are integers of rank 0 to 7");
  if constexpr (fits) {
    return detail::taken<0, detail::embedding_rule>(std::forward<Table>(table),
                                                    std::forward<Ids>(ids));
  } else {
    return detail::after_error();
  }
}

/// From a `packed` or a `quantized`, so that a model with tied weights keeps one copy of them.
template <class T, class Stored, expression Ids>
auto embedding(const detail::laid_out_weights<T, 2, Stored>& table, Ids&& ids) {
  static_assert(detail::are_ids<Ids>, "weft::embedding: ids are integers of rank 0 to 7");
  if constexpr (detail::are_ids<Ids>) {
    constexpr auto known = detail::spliced(detail::dynamic_shape(2), 0, detail::shape_of<Ids>);
    detail::shape_t<known.rank> shape;
    for (int axis = 0; axis < known.rank - 1; ++axis) shape.data()[axis] = ids.extent(axis);
    shape.back() = table.extent(1);
    detail::checked_count("embedding", shape);
    detail::laid_out_rows_op op{table.extent(0)};
    if constexpr (!std::is_same_v<T, Stored>)
      op.format = format_of(static_cast<const quantized&>(table));
    return detail::make_node<T, detail::sizes_t<known>>(shape, op, panels_of(table),
                                                        std::forward<Ids>(ids));
  } else {
    return detail::after_error();
  }
}

}  // namespace weft
