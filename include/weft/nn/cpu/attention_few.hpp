// Attention for one query or a few, as in decoding. Keys and values pass by once, in their stored
// type, for all the heads that share them.
#pragma once

#include <string>

#include <weft/cpu/product/schedule.hpp>
#include <weft/nn/cpu/attention_problem.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

template <class T>
class few_query_attention final : public producer {
 public:
  static bool suits(const attention_problem<T>& problem) {
    return 2 * problem.queries <= problem.kernels->lanes && problem.k.dim > 0;
  }

  explicit few_query_attention(const attention_problem<T>& problem)
      : p_(problem),
        heads_(gemm::even_part(p_.group, greater(gemm::max_dot_rows / p_.queries, 1), 1)),
        // Waiting for the keys takes several times as long as multiplying them.
        workers_(static_cast<int>(lesser(workers_for(p_.pool, 3 * p_.cycles()), tasks()))) {
    const index_t rows = heads_ * p_.queries;
    const bool copies = !p_.k.has_direct_rows() || !p_.v.has_direct_rows();
    queries_at_ = slot_.reserve<T>(rows * p_.k.dim);
    scores_at_ = slot_.reserve<T>(rows * most_keys);
    sums_at_ = slot_.reserve<T>(rows * sums_stride());
    statistics_at_ = slot_.reserve<T>(2 * rows);
    copy_at_ = slot_.reserve<T>(copies ? most_keys * greater(p_.k.dim, p_.v.dim) : 0);
    mask_at_ = slot_.reserve<std::byte>(p_.mask_bytes(p_.queries * most_keys));
  }

  axis_groups groups() const override { return {axis_bit(1) | axis_bit(2), axis_bit(3)}; }
  int workers() const override { return workers_; }
  index_t scratch_bytes() const override { return workers_ * slot_.bytes(); }

  void run(std::byte* scratch) const override {
    run_tasks(p_.pool, workers_, tasks(), [&](index_t first, index_t last, int slot) {
      for (index_t index = first; index < last; ++index) {
        const index_t within = index % parts() * heads_;
        const index_t head = index / parts() * p_.group + within;
        run_task({head / p_.heads, head % p_.heads, lesser(heads_, p_.group - within) * p_.queries,
                  scratch + slot * slot_.bytes()},
                 slot);
      }
    });
  }

  WEFT_COLD std::string describe() const override {
    return join({"online softmax on ", name_of(p_.kernels->level), ", dot products for ", heads_,
                 heads_ == 1 ? " head" : " heads", " at a time"});
  }

 private:
  using softmax = online_softmax<T>;
  static constexpr index_t most_keys = 256;
  static constexpr index_t rows_ahead = 8;

  /// Its rows are the queries of each head in turn.
  struct task {
    index_t batch, head, rows;
    std::byte* scratch;

    T* part(index_t offset) const { return part_of<T>(scratch, offset); }
  };

  index_t parts() const { return ceil_div(p_.group, heads_); }
  index_t tasks() const { return p_.batches * p_.heads / p_.group * parts(); }
  index_t sums_stride() const { return round_up(p_.v.dim, softmax::lanes); }

  void run_task(const task& t, int slot) const {
    T* const sums = t.part(sums_at_);
    T* const largest = t.part(statistics_at_);
    T* const totals = largest + t.rows;
    for (index_t row = 0; row < t.rows; row += p_.queries) {
      p_.q.read(p_.query_offset(t.batch, t.head + row / p_.queries, 0), p_.q.stride(2),
                p_.q.stride(3), t.part(queries_at_) + row * p_.k.dim, p_.k.dim, p_.queries,
                p_.k.dim);
    }
    scale_vectors(t.part(queries_at_), t.rows * p_.k.dim, p_.scale);
    fill_elements<T>(sums, t.rows * sums_stride(), 0);
    fill_elements(largest, t.rows, softmax::hidden);
    fill_elements<T>(totals, t.rows, 0);

    for (index_t key = 0; key < p_.keys; key += most_keys) {
      const index_t count = lesser(most_keys, p_.keys - key);
      find_scores(t, key, count);
      for (index_t row = 0; row < t.rows; ++row) {
        T* const scores = t.part(scores_at_) + row * most_keys;
        if (p_.mask != nullptr && row % p_.queries == 0) {
          p_.mask_scores(scores, most_keys, p_.queries, count, false,
                         {{t.batch, t.head + row / p_.queries, 0, key}}, t.scratch + mask_at_);
        }
        const index_t seen = clamped(p_.visible(row % p_.queries) - key, 0, count);
        fill_elements(scores + seen, count - seen, softmax::hidden);
        scale_vectors(sums + row * sums_stride(), p_.v.dim,
                      softmax::absorb_row(scores, count, largest[row], totals[row]));
      }
      add_values(t, key, count);
    }

    for (index_t i = 0; i < t.rows * sums_stride(); i += softmax::lanes) {
      simd::store(sums + i, softmax::finish(simd::load(sums + i), totals[i / sums_stride()]));
    }
    p_.epilogue({t.batch, t.head * p_.queries, 0, t.rows, p_.v.dim, sums, sums_stride()}, slot);
  }

  /// Points `call` at some keys or values, and returns the kernels that can read them.
  const gemm::kernel_table<T>& bind(gemm::kernel_call<T>& call,
                                    const typename attention_problem<T>::cache& x, const task& t,
                                    index_t key, index_t count) const {
    const gemm::kernel_table<T>& kernels = x.has_direct_rows() ? *x.kernels : *p_.kernels;
    const key_block block = x.block(t.batch, t.head / p_.group, key, count,
                                    x.has_direct_rows() ? nullptr : t.part(copy_at_));
    call.rows = t.rows;
    call.a_depth_stride = 1;
    call.b = block.data;
    call.b_depth_stride = block.down;
    call.b_lookahead = rows_ahead * block.down * kernels.stored_bytes;
    return kernels;
  }

  void find_scores(const task& t, index_t key, index_t count) const {
    gemm::kernel_call<T> call{};
    const gemm::kernel_table<T>& kernels = bind(call, p_.k, t, key, count);
    call.cols = count;
    call.depth = call.a_row_stride = p_.k.dim;
    call.a = t.part(queries_at_);
    call.b_tile_stride = std::exchange(call.b_depth_stride, 1);
    call.c = t.part(scores_at_);
    call.c_stride = most_keys;
    (t.rows == 1 ? kernels.dot_one_row : kernels.dot_rows)(call);
  }

  void add_values(const task& t, index_t key, index_t count) const {
    gemm::kernel_call<T> call{};
    const gemm::kernel_table<T>& kernels = bind(call, p_.v, t, key, count);
    call.cols = p_.v.dim;
    call.depth = count;
    call.a = t.part(scores_at_);
    call.a_row_stride = most_keys;
    call.b_tile_stride = kernels.tile_cols;
    call.c = t.part(sums_at_);
    call.c_stride = sums_stride();
    call.accumulate = true;
    if (t.rows == 1 && call.cols % gemm::row_kernel_cols(kernels.lanes) == 0) {
      kernels.one_row(call);
    } else {
      gemm::multiply_tiles(kernels, call);
    }
  }

  attention_problem<T> p_;
  /// The heads of one task.
  index_t heads_;
  int workers_;
  scratch_layout slot_;
  index_t queries_at_ = 0, scores_at_ = 0, sums_at_ = 0, statistics_at_ = 0;
  index_t copy_at_ = 0, mask_at_ = 0;
};

}  // namespace WEFT_ISA
}  // namespace weft::detail
