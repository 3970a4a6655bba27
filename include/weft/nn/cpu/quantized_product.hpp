// Rows of activations times quantized weights.
#pragma once

#include <cstdint>
#include <string>

#include <weft/cpu/long_sums.hpp>
#include <weft/cpu/matmul.hpp>
#include <weft/nn/cpu/quantized_kernel.hpp>
#include <weft/nn/cpu/reader.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

/// Calls `round(values, group)` for each group of the row that starts at `at`.
template <class Round>
void for_each_group(const block_reader<float>& x, index_t at, index_t step, index_t count,
                    Round round) {
  constexpr index_t chunk = 16 * quantized_group;
  index_t done = 0;
  for (; x.is_native() && step == 1 && done + quantized_group <= count; done += quantized_group) {
    round(x.in_place(at + done), done / quantized_group);
  }
  for (float values[chunk]; done < count; done += chunk) {
    const index_t some = lesser(chunk, count - done);
    x.read(at + done * step, 0, step, values, chunk, 1, some);
    fill_elements(values + some, round_up(some, quantized_group) - some, 0.0F);
    for (index_t i = 0; i < some; i += quantized_group) {
      round(values + i, (done + i) / quantized_group);
    }
  }
}

/// A task is one row and a few panels, or several rows and one panel.
class quantized_product final : public producer {
 public:
  quantized_product(const bound_stage& s, const producer_request& request, quantized_format format,
                    const block_reader<float>& x, const quantized_kernels& kernels)
      : stage_(s),
        format_(format),
        x_(x),
        kernels_(kernels),
        rows_(count_of(s.shape, s.rank - 1)),
        inputs_(s.operands[0].shape[s.rank - 1]),
        outputs_(s.shape[s.rank - 1]),
        groups_(quantized_groups(inputs_)),
        epilogue_(request.epilogue),
        threads_(request.threads) {
    const index_t row_bytes = greater(groups_, 1) * size_of<rounded_group>;
    const index_t most_rows =
        lesser(share_of(caches().l2, tuning.quantized_rows_share_of_l2) / row_bytes,
               tuning.most_quantized_tiles * gemm::tile_rows);
    // Unpacking in registers is repeated for each few rows. Four rows hide the cheapest kind.
    const bool is_hidden = kernels.few == 4 && 16 % format.bits == 0 && format.factor_bits == 0;
    unpacks_ = rows_ > kernels.few * kernels.few && !is_hidden;
    row_unit_ = unpacks_ ? 2 : rows_ == 1 ? 1 : kernels.few;
    block_rows_ = gemm::even_part(rows_, most_rows, unpacks_ ? gemm::tile_rows : row_unit_);
    held_rows_ = round_up(block_rows_, row_unit_);
    const double each =
        static_cast<double>(inputs_) * (static_cast<double>(rows_) + format.bits / 2.0) / 32 +
        static_cast<double>(rows_) * request.epilogue_cycles_per_element;
    workers_ =
        workers_for(threads_, tuning.product_work_weight * static_cast<double>(outputs_) * each);
    col_blocks_ = panels();
    if (rows_ == 1)
      col_blocks_ = lesser(round_up(ceil_div(panels(), most_row_panels), workers_), panels());
    workers_ = static_cast<int>(lesser(workers_, tasks()));

    const index_t sums = (rows_ == 1 ? most_row_panels : held_rows_) * panel;
    held_at_ = slot_.reserve<index_t>(1);
    activations_at_ = slot_.reserve<rounded_group>(held_rows_ * groups_);
    unpacked_at_ = slot_.reserve<unpacked_group>(unpacks_ ? unpacked_groups : 0);
    sums_at_ = slot_.reserve<float>(sums);
    totals_at_ = slot_.reserve<double>(groups_ > built_tuning.most_additions ? sums : 0);
  }

  axis_groups groups() const override {
    return {all_axes(stage_.rank - 1), axis_bit(stage_.rank - 1)};
  }
  int workers() const override { return workers_; }
  index_t scratch_bytes() const override { return workers_ * slot_.bytes(); }

  void run(std::byte* scratch) const override {
    const auto held_by = [&](int slot) -> index_t& {
      return *part_of<index_t>(scratch + slot * slot_.bytes(), held_at_);
    };
    for (int slot = 0; slot < workers_; ++slot) held_by(slot) = -1;
    run_tasks(threads_, workers_, tasks(), [&](index_t first, index_t last, int slot) {
      std::byte* own = scratch + slot * slot_.bytes();
      for (index_t task = first; task < last; ++task) {
        const index_t row = task / col_blocks_ * block_rows_;
        const index_t rows = lesser(block_rows_, rows_ - row);
        if (std::exchange(held_by(slot), row) != row) round_rows(row, rows, own);
        run_block(row, rows, even_share(panels(), col_blocks_, task % col_blocks_), own, slot);
      }
    });
  }

  WEFT_COLD std::string describe() const override {
    return join({format_.bits, "-bit weights times 16-bit activations on ", name_of(dispatch_isa()),
                 ", blocks ", block_rows_, " x ", ceil_div(panels(), col_blocks_) * panel});
  }

 private:
  static constexpr index_t panel = packed_panel_cols;
  static constexpr index_t unpacked_groups = built_tuning.unpacked_groups;

  index_t panels() const { return ceil_div(outputs_, panel); }
  index_t tasks() const { return ceil_div(rows_, block_rows_) * col_blocks_; }

  index_t offset_of_row(index_t row) const {
    index_t at = 0;
    for (int axis = stage_.rank - 2; axis >= 0; --axis) {
      at += row % stage_.shape[axis] * x_.stride(axis);
      row /= stage_.shape[axis];
    }
    return at;
  }

  /// Rows of zeros fill the last `row_unit_`.
  void round_rows(index_t first, index_t rows, std::byte* scratch) const {
    auto* const to = part_of<rounded_group>(scratch, activations_at_);
    for (index_t r = 0; r < rows; ++r) {
      for_each_group(x_, offset_of_row(first + r), x_.stride(stage_.rank - 1), inputs_,
                     [&](const float* values, index_t group) {
                       round_activations(values, to[group * held_rows_ + r]);
                     });
    }
    for (index_t r = rows; r % row_unit_ != 0; ++r) {
      for (index_t group = 0; group < groups_; ++group) to[group * held_rows_ + r] = {};
    }
  }

  void run_block(index_t row, index_t rows, index_range own, std::byte* scratch, int slot) const {
    const bound_operand& all = stage_.operands[1];
    const index_t panel_bytes = format_.panel_bytes(inputs_);
    const index_t cols = own.size() * panel;
    float* const sums = part_of<float>(scratch, sums_at_);
    fill_elements(sums, round_up(rows, row_unit_) * cols, 0.0F);
    coded_groups weights{format_, address_of(all, all.offset) + own.first * panel_bytes, 0, 0};
    for (; weights.first < groups_; weights.first = weights.last) {
      weights.last = lesser(weights.first + built_tuning.most_additions, groups_);
      if (rows_ == 1) {
        kernels_.of(format_).one_row({weights, own.size(), panel_bytes,
                                      part_of<rounded_group>(scratch, activations_at_), 1, sums});
      } else if (unpacks_) {
        multiply_unpacked(weights, round_up(rows, row_unit_), scratch);
      } else {
        multiply_coded(weights, rows, scratch);
      }
      if (groups_ > built_tuning.most_additions) {
        bank_sums<float>({sums, rows, cols, cols}, part_of<double>(scratch, totals_at_),
                         weights.first == 0, weights.last == groups_);
      }
    }
    const index_t col = own.first * panel;
    epilogue_({0, row, col, rows, lesser(cols, outputs_ - col), sums, cols}, slot);
  }

  /// Each few rows pass over some groups while those are in cache.
  void multiply_coded(const coded_groups& weights, index_t rows, std::byte* scratch) const {
    constexpr index_t step = built_tuning.revisited_groups;
    for (index_t first = weights.first; first < weights.last; first += step) {
      for (index_t row = 0; row < rows; row += row_unit_) {
        kernels_.of(format_).few_rows(
            {{format_, weights.panel, first, lesser(first + step, weights.last)},
             1,
             format_.panel_bytes(inputs_),
             part_of<rounded_group>(scratch, activations_at_) + row,
             held_rows_,
             part_of<float>(scratch, sums_at_) + row * panel});
      }
    }
  }

  /// Between them, the passes over some unpacked groups prefetch the next.
  void multiply_unpacked(const coded_groups& weights, index_t rows, std::byte* scratch) const {
    auto* const unpacked = part_of<unpacked_group>(scratch, unpacked_at_);
    const index_t group_bytes = format_.block_bytes() / format_.block_groups();
    const index_t ahead_step = ceil_div(group_bytes, ceil_div(rows, gemm::tile_rows));
    for (index_t first = weights.first; first < weights.last; first += unpacked_groups) {
      const index_t count = lesser(unpacked_groups, weights.last - first);
      kernels_.of(format_).unpack({{format_, weights.panel, first, first + count}, unpacked});
      rows_call call{format_,
                     unpacked,
                     count,
                     part_of<rounded_group>(scratch, activations_at_) + first * held_rows_,
                     held_rows_,
                     part_of<float>(scratch, sums_at_),
                     dispatch::address_of(weights.panel) + (first + unpacked_groups) * group_bytes,
                     ahead_step};
      for (index_t left = rows;; left -= gemm::tile_rows) {
        kernels_.rows[lesser(left, gemm::tile_rows) / 2 - 1](call);
        if (left <= gemm::tile_rows) break;
        call.x += gemm::tile_rows;
        call.sums += gemm::tile_rows * panel;
        call.ahead += count * ahead_step;
      }
    }
  }

  const bound_stage& stage_;
  quantized_format format_;
  block_reader<float> x_;
  const quantized_kernels& kernels_;
  index_t rows_, inputs_, outputs_, groups_;
  function_ref<void(const finished_block&, int)> epilogue_;
  allowed_threads threads_;
  index_t block_rows_ = 0, held_rows_ = 0, col_blocks_ = 0;
  /// Enough rows share the weights to repay unpacking them in memory.
  bool unpacks_ = false;
  /// The kernels take rows in multiples of this.
  index_t row_unit_ = 1;
  int workers_ = 1;
  scratch_layout slot_;
  index_t held_at_ = 0, activations_at_ = 0, unpacked_at_ = 0, sums_at_ = 0, totals_at_ = 0;
};

/// The activations are stored as `X`.
template <class X>
WEFT_ENGINE producer& make_quantized_product(workspace& space, const bound_stage& s,
                                             const producer_request& request,
                                             quantized_format format) {
  if (format.is_plain()) {
    return make_product<float>(space, s, request, &stored_as<float, X>,
                               format.real == dtype::f32   ? &packed_as<float, float>
                               : format.real == dtype::f16 ? &packed_as<float, f16>
                                                           : &packed_as<float, bf16>,
                               nullptr);
  }
  return space.make<quantized_product>(s, request, format,
                                       block_reader<float>::of<X>(s.operands[0]),
                                       dispatch::pair_code<choose_quantized_kernels<X>>(
                                           dispatch_isa(), dispatch::compiled_targets{}));
}
WEFT_PREBUILT(make_quantized_product<float>);

}  // namespace WEFT_ISA
}  // namespace weft::detail
