// Rows of activations times 8-bit weights.
#pragma once

#include <cstdint>
#include <string>

#include <weft/cpu/long_sums.hpp>
#include <weft/cpu/producer.hpp>
#include <weft/cpu/product/schedule.hpp>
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

/// The activations are stored as `X`. A task is some rows and some panels.
template <class X>
class quantized_product final : public producer {
 public:
  quantized_product(const bound_stage& s, const producer_request& request)
      : stage_(s),
        x_(block_reader<float>::of<X>(s.operands[0])),
        kernels_(dispatch::pair_code<choose_quantized_kernels<X>>(dispatch_isa(),
                                                                  dispatch::compiled_targets{})),
        rows_(count_of(s.shape, s.rank - 1)),
        inputs_(s.operands[0].shape[s.rank - 1]),
        outputs_(s.shape[s.rank - 1]),
        groups_(quantized_groups(inputs_)),
        epilogue_(request.epilogue),
        threads_(request.threads) {
    const index_t row_bytes = greater(groups_, 1) * quantized_group * size_of<std::int16_t>;
    const index_t most_rows =
        lesser(share_of(caches().l2, tuning.quantized_rows_share_of_l2) / row_bytes,
               tuning.most_quantized_tiles * gemm::tile_rows);
    block_rows_ = gemm::even_part(rows_, most_rows, gemm::tile_rows);
    // Few rows take several panels at a time, which spreads the cost of calling the epilogue.
    block_cols_ = panel * clamped(4 / block_rows_, 1, ceil_div(outputs_, 16 * panel));
    const double each = static_cast<double>(inputs_) * (static_cast<double>(rows_) + 4) / 64 +
                        static_cast<double>(rows_) * request.epilogue_cycles_per_element;
    workers_ = static_cast<int>(
        lesser(workers_for(threads_, static_cast<double>(outputs_) * each), tasks()));
    held_at_ = slot_.reserve<index_t>(1);
    activations_at_ = slot_.reserve<std::int16_t>(block_rows_ * groups_ * quantized_group);
    scales_at_ = slot_.reserve<float>(block_rows_ * groups_);
    sums_at_ = slot_.reserve<float>(block_rows_ * block_cols_);
    totals_at_ =
        slot_.reserve<double>(groups_ > built_tuning.most_additions ? block_rows_ * panel : 0);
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
        const index_t row = task / col_blocks() * block_rows_;
        const index_t rows = lesser(block_rows_, rows_ - row);
        if (std::exchange(held_by(slot), row) != row) round_rows(row, rows, own);
        run_block(row, rows, task % col_blocks() * block_cols_, own, slot);
      }
    });
  }

  WEFT_COLD std::string describe() const override {
    return join({"8-bit weights times 16-bit activations on ", name_of(dispatch_isa()), ", blocks ",
                 block_rows_, " x ", block_cols_});
  }

 private:
  static constexpr index_t panel = packed_panel_cols;
  static constexpr index_t block_bytes = size_of<quantized_block>;

  index_t col_blocks() const { return ceil_div(outputs_, block_cols_); }
  index_t tasks() const { return ceil_div(rows_, block_rows_) * col_blocks(); }

  index_t offset_of_row(index_t row) const {
    index_t at = 0;
    for (int axis = stage_.rank - 2; axis >= 0; --axis) {
      at += row % stage_.shape[axis] * x_.stride(axis);
      row /= stage_.shape[axis];
    }
    return at;
  }

  void round_rows(index_t first, index_t rows, std::byte* scratch) const {
    for (index_t r = 0; r < rows; ++r) {
      auto* to = part_of<std::int16_t>(scratch, activations_at_) + r * groups_ * quantized_group;
      float* scales = part_of<float>(scratch, scales_at_) + r * groups_;
      for_each_group(x_, offset_of_row(first + r), x_.stride(stage_.rank - 1), inputs_,
                     [&](const float* values, index_t group) {
                       scales[group] = round_activations(values, to + group * quantized_group);
                     });
    }
  }

  void run_block(index_t row, index_t rows, index_t col, std::byte* scratch, int slot) const {
    const bound_operand& weights = stage_.operands[1];
    const auto* blocks =
        reinterpret_cast<const quantized_block*>(address_of(weights, weights.offset));
    const index_t cols = lesser(block_cols_, outputs_ - col);
    float* const sums = part_of<float>(scratch, sums_at_);
    for (index_t done = 0; done < cols; done += panel) {
      index_t group = 0;
      do {
        const index_t some = lesser(groups_ - group, built_tuning.most_additions);
        multiply({some, groups_,
                  part_of<std::int16_t>(scratch, activations_at_) + group * quantized_group,
                  part_of<float>(scratch, scales_at_) + group,
                  blocks + (col + done) / panel * groups_ + group, sums + done, block_cols_, 0, 0},
                 rows);
        if (some < groups_) {
          bank_sums<float>({sums + done, rows, panel, block_cols_},
                           part_of<double>(scratch, totals_at_), group == 0,
                           group + some == groups_);
        }
        group += some;
      } while (group < groups_);
    }
    epilogue_({0, row, col, rows, cols, sums, block_cols_}, slot);
  }

  /// One pass over several rows prefetches just ahead of itself. Several passes share the next
  /// panel.
  void multiply(quantized_call call, index_t rows) const {
    const index_t passes = ceil_div(rows, gemm::tile_rows);
    call.ahead = dispatch::address_of(call.weights) + (passes == 1 ? 2 : call.groups) * block_bytes;
    call.ahead_step = ceil_div(block_bytes, passes);
    while (rows > 0) {
      const index_t some = rows == 1 ? 1 : rows == 8 ? 4 : lesser(rows / 2 * 2, gemm::tile_rows);
      kernels_.by_half_rows[some / 2](call);
      rows -= some;
      call.activations += some * groups_ * quantized_group;
      call.scales += some * groups_;
      call.sums += some * call.sums_stride;
      call.ahead += call.groups * call.ahead_step;
    }
  }

  const bound_stage& stage_;
  block_reader<float> x_;
  const quantized_kernels& kernels_;
  index_t rows_, inputs_, outputs_, groups_;
  function_ref<void(const finished_block&, int)> epilogue_;
  allowed_threads threads_;
  index_t block_rows_ = 0, block_cols_ = 0;
  int workers_ = 1;
  scratch_layout slot_;
  index_t held_at_ = 0, activations_at_ = 0, scales_at_ = 0, sums_at_ = 0, totals_at_ = 0;
};

template <class X>
WEFT_ENGINE producer& make_quantized_product(workspace& space, const bound_stage& s,
                                             const producer_request& request) {
  return space.make<quantized_product<X>>(s, request);
}
WEFT_PREBUILT(make_quantized_product<float>);

}  // namespace WEFT_ISA
}  // namespace weft::detail
