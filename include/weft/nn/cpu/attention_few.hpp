// Attention for one query or a few, as in decoding. Keys and values pass by once, in their stored
// type, for all the heads that share them.
#pragma once

#include <algorithm>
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
        heads_(gemm::even_part(p_.group, greater(tuning.most_dot_rows / p_.queries, 1), 1)),
        // Waiting for the keys takes several times as long as multiplying them.
        workers_(static_cast<int>(lesser(workers_for(p_.threads, 3 * p_.cycles()), tasks()))) {
    const index_t rows = heads_ * p_.queries;
    const bool copies = p_.hides_keys() || !p_.k.has_direct_rows() || !p_.v.has_direct_rows();
    queries_at_ = slot_.reserve<T>(rows * p_.k.dim);
    scores_at_ = slot_.reserve<T>(rows * most_keys);
    sums_at_ = slot_.reserve<T>(rows * sums_stride());
    statistics_at_ = slot_.reserve<T>(2 * rows);
    copy_at_ = slot_.reserve<T>(copies ? most_keys * greater(p_.k.dim, p_.v.dim) : 0);
    mask_at_ = slot_.reserve<std::byte>(p_.mask_bytes(p_.queries * most_keys));
    plain_scores_at_ = slot_.reserve<T>(p_.hides_keys() ? rows * most_keys : 0);
    banked_at_ = slot_.reserve<double>(
        p_.keys > built_tuning.most_additions * most_keys ? rows * (p_.v.dim + 1) : 0);
  }

  axis_groups groups() const override { return {axis_bit(1) | axis_bit(2), axis_bit(3)}; }
  int workers() const override { return workers_; }
  index_t scratch_bytes() const override { return workers_ * slot_.bytes(); }

  void run(std::byte* scratch) const override {
    run_tasks(p_.threads, workers_, tasks(), [&](index_t first, index_t last, int slot) {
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
  static constexpr index_t most_keys = built_tuning.few_queries_keys;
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
    T* const queries = t.part(queries_at_);
    for (index_t row = 0; row < t.rows; row += p_.queries) {
      p_.q.read(p_.query_offset(t.batch, t.head + row / p_.queries, 0), p_.q.stride(2),
                p_.q.stride(3), queries + row * p_.k.dim, p_.k.dim, p_.queries, p_.k.dim);
    }
    pad(queries, t.rows * p_.k.dim, 0);
    scale_vectors(queries, t.rows * p_.k.dim, p_.scale);

    T* const sums = t.part(sums_at_);
    sum_values(t, false);
    if (p_.hides_keys() && !are_finite(sums, t.rows * sums_stride())) sum_values(t, true);
    const T* const totals = t.part(statistics_at_) + t.rows;
    for (index_t i = 0; i < t.rows * sums_stride(); i += softmax::lanes) {
      simd::store(sums + i, softmax::finish(simd::load(sums + i), totals[i / sums_stride()]));
    }
    p_.epilogue({t.batch, t.head * p_.queries, 0, t.rows, p_.v.dim, sums, sums_stride()}, slot);
  }

  /// Fills up the last vector of `count` elements.
  static void pad(T* values, index_t count, T with) {
    for (; count % softmax::lanes != 0; ++count) values[count] = with;
  }

  /// hidden_values.hpp explains `is_careful`.
  void sum_values(const task& t, bool is_careful) const {
    T* const sums = t.part(sums_at_);
    T* const largest = t.part(statistics_at_);
    T* const totals = largest + t.rows;
    fill_elements<T>(sums, t.rows * sums_stride(), 0);
    fill_elements(largest, t.rows, softmax::hidden);
    fill_elements<T>(totals, t.rows, 0);
    auto* const banked = part_of<double>(t.scratch, banked_at_);
    long_sums<T> all_totals({totals, 1, t.rows, 0}, banked);
    long_sums<T> all_sums({sums, t.rows, p_.v.dim, sums_stride()}, banked + t.rows);

    for (index_t key = 0; key < p_.keys; key += most_keys) {
      const index_t count = lesser(most_keys, p_.keys - key);
      all_totals.before_adding();
      all_sums.before_adding();
      find_scores(t, key, count);
      hide_scores(t, key, count);
      for (index_t row = 0; row < t.rows; ++row) {
        T* const scores = t.part(scores_at_) + row * most_keys;
        if (is_careful) std::copy_n(scores, count, t.part(plain_scores_at_) + row * most_keys);
        const T factor = softmax::absorb_row(scores, count, largest[row], totals[row]);
        scale_vectors(sums + row * sums_stride(), p_.v.dim, factor);
        if (!all_sums.has_banked()) continue;
        all_totals.scale(0, row, factor);
        for (index_t d = 0; d < p_.v.dim; ++d) all_sums.scale(row, d, factor);
      }
      add_values(t, key, count, is_careful);
    }
    all_totals.finish();
    all_sums.finish();
  }

  void hide_scores(const task& t, index_t key, index_t count) const {
    for (index_t row = 0; row < t.rows; row += p_.queries) {
      T* const scores = t.part(scores_at_) + row * most_keys;
      for (index_t i = 0; i < p_.queries; ++i) pad(scores + i * most_keys, count, softmax::hidden);
      if (p_.mask != nullptr) {
        p_.mask_scores(scores, most_keys, p_.queries, count, false,
                       {{t.batch, t.head + row / p_.queries, 0, key}}, t.scratch + mask_at_);
      }
      for (index_t i = 0; i < p_.queries; ++i) {
        const index_t seen = clamped(p_.visible(i) - key, 0, count);
        fill_elements(scores + i * most_keys + seen, count - seen, softmax::hidden);
      }
    }
  }

  /// Points `call` at some keys or values, and returns the kernels that can read them.
  const gemm::kernel_table<T>& bind(gemm::kernel_call<T>& call,
                                    const typename attention_problem<T>::cache& x, const task& t,
                                    index_t key, index_t count, bool in_place) const {
    const gemm::kernel_table<T>& kernels = in_place ? *x.kernels : *p_.kernels;
    const key_block block =
        x.block(t.batch, t.head / p_.group, key, count, in_place ? nullptr : t.part(copy_at_));
    call.rows = t.rows;
    call.a_depth_stride = 1;
    call.b = block.data;
    call.b_depth_stride = block.down;
    call.b_lookahead = rows_ahead * block.down * kernels.stored_bytes;
    return kernels;
  }

  void find_scores(const task& t, index_t key, index_t count) const {
    gemm::kernel_call<T> call{};
    const gemm::kernel_table<T>& kernels = bind(call, p_.k, t, key, count, p_.k.has_direct_rows());
    call.cols = count;
    call.depth = call.a_row_stride = p_.k.dim;
    call.a = t.part(queries_at_);
    call.b_tile_stride = std::exchange(call.b_depth_stride, 1);
    call.c = t.part(scores_at_);
    call.c_stride = most_keys;
    (t.rows == 1 ? kernels.dot_one_row : kernels.dot_rows)(call);
  }

  void add_values(const task& t, index_t key, index_t count, bool is_careful) const {
    gemm::kernel_call<T> call{};
    const gemm::kernel_table<T>& kernels =
        bind(call, p_.v, t, key, count, p_.v.has_direct_rows() && !is_careful);
    if (is_careful) {
      add_non_finite<T>(t.part(copy_at_), count, p_.v.dim, t.rows, t.part(plain_scores_at_),
                        {t.part(scores_at_), most_keys, 1}, {t.part(sums_at_), sums_stride(), 1});
    }
    call.cols = p_.v.dim;
    call.depth = count;
    call.a = t.part(scores_at_);
    call.a_row_stride = most_keys;
    call.b_tile_stride = kernels.tile_cols;
    call.c = t.part(sums_at_);
    call.c_stride = sums_stride();
    call.accumulate = true;
    if (t.rows == 1 && call.cols % packed_panel_cols == 0) {
      call.b_tile_stride = packed_panel_cols;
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
  index_t copy_at_ = 0, mask_at_ = 0, plain_scores_at_ = 0, banked_at_ = 0;
};

}  // namespace WEFT_ISA
}  // namespace weft::detail
