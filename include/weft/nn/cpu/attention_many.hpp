// Attention for many queries. Vectors run across a block of queries, so the softmax needs no
// shuffles, and both products read keys and values where they lie:
//
//   scores^T = k q^T        result^T += v^T weights^T
#pragma once

#include <algorithm>
#include <string>

#include <weft/cpu/product/schedule.hpp>
#include <weft/nn/cpu/attention_problem.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

template <class T>
class many_query_attention final : public producer {
 public:
  explicit many_query_attention(const attention_problem<T>& problem)
      : p_(problem),
        most_keys_(round_up(
            greater(share_of(caches().l1, tuning.scores_share_of_l1) / (width * size_of<T>), 1),
            gemm::tile_rows)),
        blocks_(ceil_div(p_.queries, width)),
        workers_(static_cast<int>(lesser(workers_for(p_.threads, p_.cycles()), tasks()))) {
    queries_at_ = slot_.reserve<T>(p_.k.dim * width);
    scores_at_ = slot_.reserve<T>(most_keys_ * width);
    sums_at_ = slot_.reserve<T>(sum_rows() * width);
    largest_at_ = slot_.reserve<T>(width);
    copy_at_ = slot_.reserve<T>(greater(most_keys_, width) * greater(p_.k.dim, p_.v.dim));
    mask_at_ = slot_.reserve<std::byte>(p_.mask_bytes(most_keys_ * width));
    plain_scores_at_ = slot_.reserve<T>(p_.hides_keys() ? most_keys_ * width : 0);
    banked_at_ = slot_.reserve<double>(
        p_.keys > built_tuning.most_additions * most_keys_ ? sum_rows() * width : 0);
  }

  axis_groups groups() const override { return {axis_bit(2), axis_bit(3)}; }
  int workers() const override { return workers_; }
  index_t scratch_bytes() const override { return workers_ * slot_.bytes(); }

  void run(std::byte* scratch) const override {
    run_tasks(p_.threads, workers_, tasks(), [&](index_t first, index_t last, int slot) {
      for (index_t index = first; index < last; ++index) {
        const index_t head = index / blocks_;
        const index_t query = index % blocks_ * width;
        run_task({head / p_.heads, head % p_.heads, query, lesser(width, p_.queries - query),
                  scratch + slot * slot_.bytes()},
                 slot);
      }
    });
  }

  WEFT_COLD std::string describe() const override {
    return join({"online softmax on ", name_of(p_.kernels->level), ", blocks of ", width,
                 " queries and ", most_keys_, " keys"});
  }

 private:
  using softmax = online_softmax<T>;
  using cache = typename attention_problem<T>::cache;
  static constexpr index_t lanes = softmax::lanes;
  /// The queries of a task: a whole number of tiles on every instruction set.
  static constexpr index_t width = 4 * cache_line / size_of<T>;

  struct task {
    index_t batch, head, query, queries;
    std::byte* scratch;

    T* part(index_t offset) const { return part_of<T>(scratch, offset); }
  };

  index_t tasks() const { return p_.batches * p_.heads * blocks_; }

  /// The sums have a row for each column of the values, and then one for the weights' totals.
  index_t sum_rows() const { return p_.v.dim + 1; }
  T* totals_of(const task& t) const { return t.part(sums_at_) + p_.v.dim * width; }

  void run_task(const task& t, int slot) const {
    // Vectors cover whole cache lines, of which the kernels may fill only a part.
    if (t.queries < width) {
      fill_elements<T>(t.part(queries_at_), (largest_at_ - queries_at_) / size_of<T>, 0);
    }
    p_.q.read(p_.query_offset(t.batch, t.head, t.query), p_.q.stride(3), p_.q.stride(2),
              t.part(queries_at_), width, p_.k.dim, t.queries);
    scale_vectors(t.part(queries_at_), p_.k.dim * width, p_.scale);
    sum_values(t, false);
    if (p_.hides_keys() && !are_finite(t.part(sums_at_), p_.v.dim * width)) sum_values(t, true);
    hand_over(t, slot);
  }

  /// hidden_values.hpp explains `is_careful`.
  void sum_values(const task& t, bool is_careful) const {
    const index_t keys = p_.visible(t.query + t.queries - 1);
    const index_t step = gemm::even_part(keys, most_keys_, gemm::tile_rows);
    fill_elements(t.part(largest_at_), width, softmax::hidden);
    fill_elements<T>(totals_of(t), width, 0);
    if (keys == 0 || is_careful) fill_elements<T>(t.part(sums_at_), p_.v.dim * width, 0);
    long_sums<T> all({t.part(sums_at_), sum_rows(), width, width},
                     part_of<double>(t.scratch, banked_at_));
    for (index_t key = 0; key < keys; key += step) {
      const index_t count = lesser(step, keys - key);
      all.before_adding();
      find_scores(t, key, count);
      hide_scores(t, key, count);
      if (is_careful) std::copy_n(t.part(scores_at_), count * width, t.part(plain_scores_at_));
      weigh_scores(t, key, count, all);
      add_values(t, key, count, is_careful);
    }
    all.finish();
  }

  key_block block_of(const cache& x, const task& t, index_t key, index_t count,
                     bool copies = false) const {
    return x.block(t.batch, t.head / p_.group, key, count,
                   x.reader.is_native() && !copies ? nullptr : t.part(copy_at_));
  }

  /// Meanwhile it prefetches `count` rows of `next` from `key` on, if they follow one another.
  void multiply(const task& t, gemm::kernel_call<T> call, const cache& next, index_t key,
                index_t count) const {
    const key_block wanted = next.block(t.batch, t.head / p_.group, key, count, nullptr);
    if (count > 0 && next.reader.is_native() && wanted.down == next.dim) {
      const index_t steps = ceil_div(call.rows, gemm::tile_rows) *
                            ceil_div(call.cols, call.b_tile_stride) * call.depth;
      call.b_lookahead = dispatch::address_of(wanted.data) - dispatch::address_of(call.b);
      call.sweep_step = ceil_div(count * next.dim * size_of<T>, steps);
    }
    gemm::multiply_tiles(*p_.kernels, call);
  }

  gemm::kernel_call<T> call_for(const task& t, index_t rows, index_t depth, const key_block& a,
                                const T* b, T* c, bool accumulate) const {
    return {rows,     t.queries, depth,     static_cast<const T*>(a.data), a.down,
            a.across, b,         width,     p_.kernels->tile_cols,         0,
            c,        width,     accumulate};
  }

  void find_scores(const task& t, index_t key, index_t count) const {
    if (p_.k.dim == 0) return fill_elements<T>(t.part(scores_at_), count * width, 0);
    multiply(t,
             call_for(t, count, p_.k.dim, block_of(p_.k, t, key, count), t.part(queries_at_),
                      t.part(scores_at_), false),
             p_.v, key, count);
  }

  void hide_scores(const task& t, index_t key, index_t count) const {
    T* const scores = t.part(scores_at_);
    if (p_.mask != nullptr) {
      p_.mask_scores(scores, width, count, t.queries, true, {{t.batch, t.head, t.query, key}},
                     t.scratch + mask_at_);
    }
    for (index_t i = greater(p_.visible(t.query) - key, 0); i < count; ++i) {
      const index_t first_to_see = key + i - (p_.keys - p_.queries);
      fill_elements(scores + i * width, first_to_see - t.query, softmax::hidden);
    }
  }

  void weigh_scores(const task& t, index_t key, index_t count, long_sums<T>& all) const {
    for (index_t col = 0; col < t.queries; col += lanes) {
      const simd::vec<T> factor = softmax::absorb_columns(
          t.part(scores_at_) + col, width, count, t.part(largest_at_) + col, totals_of(t) + col);
      if (key == 0 || simd::all(factor == T{1})) continue;
      T* const sums = t.part(sums_at_) + col;
      for (index_t d = 0; d < p_.v.dim; ++d) {
        simd::store(sums + d * width, simd::load(sums + d * width) * factor);
      }
      for (int i = 0; i < lanes && all.has_banked(); ++i) {
        for (index_t d = 0; d < sum_rows(); ++d) all.scale(d, col + i, simd::lane(factor, i));
      }
    }
  }

  void add_values(const task& t, index_t key, index_t count, bool is_careful) const {
    const key_block values = block_of(p_.v, t, key, count, is_careful);
    if (is_careful) {
      add_non_finite<T>(t.part(copy_at_), count, p_.v.dim, t.queries, t.part(plain_scores_at_),
                        {t.part(scores_at_), 1, width}, {t.part(sums_at_), 1, width});
    }
    const index_t next = key + count < p_.keys ? key + count : 0;
    multiply(t,
             call_for(t, p_.v.dim, count, {values.data, values.across, values.down},
                      t.part(scores_at_), t.part(sums_at_), key > 0 || is_careful),
             p_.k, next, lesser(count, p_.keys - next));
  }

  void hand_over(const task& t, int slot) const {
    T* const sums = t.part(sums_at_);
    const index_t dim = p_.v.dim;
    for (index_t col = 0; col < t.queries; col += lanes) {
      const simd::vec<T> total = simd::load(totals_of(t) + col);
      for (index_t d = 0; d < dim; ++d) {
        simd::store(sums + d * width + col,
                    softmax::finish(simd::load(sums + d * width + col), total));
      }
    }
    T* const result = t.part(copy_at_);
    p_.kernels->pack({t.queries, dim, sums, 1, width, result, dim, dim, 0});
    p_.epilogue({t.batch * p_.heads + t.head, t.query, 0, t.queries, dim, result, dim}, slot);
  }

  attention_problem<T> p_;
  index_t most_keys_, blocks_;
  int workers_;
  scratch_layout slot_;
  index_t queries_at_ = 0, scores_at_ = 0, sums_at_ = 0, largest_at_ = 0;
  /// Holds keys or values that need converting, and at last the result.
  index_t copy_at_ = 0;
  index_t mask_at_ = 0, plain_scores_at_ = 0, banked_at_ = 0;
};

}  // namespace WEFT_ISA
}  // namespace weft::detail
