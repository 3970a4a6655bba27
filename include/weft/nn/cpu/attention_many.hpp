// Attention for many queries. Vectors run across a block of queries, so the softmax needs no
// shuffles, and both products read keys and values where they lie:
//
//   scores^T = k q^T        result^T += v^T weights^T
#pragma once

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
        blocks_(ceil_div(p_.queries, width)),
        workers_(static_cast<int>(lesser(workers_for(p_.pool, p_.cycles()), tasks()))) {
    queries_at_ = slot_.reserve<T>(p_.k.dim * width);
    scores_at_ = slot_.reserve<T>(most_keys * width);
    sums_at_ = slot_.reserve<T>(p_.v.dim * width);
    statistics_at_ = slot_.reserve<T>(2 * width);
    copy_at_ = slot_.reserve<T>(greater(most_keys, width) * greater(p_.k.dim, p_.v.dim));
    mask_at_ = slot_.reserve<std::byte>(p_.mask_bytes(most_keys * width));
  }

  axis_groups groups() const override { return {axis_bit(2), axis_bit(3)}; }
  int workers() const override { return workers_; }
  index_t scratch_bytes() const override { return workers_ * slot_.bytes(); }

  void run(std::byte* scratch) const override {
    run_tasks(p_.pool, workers_, tasks(), [&](index_t first, index_t last, int slot) {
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
                 " queries and ", most_keys, " keys"});
  }

 private:
  using softmax = online_softmax<T>;
  static constexpr index_t lanes = softmax::lanes;
  /// The queries of a task: a whole number of tiles on every instruction set.
  static constexpr index_t width = 4 * cache_line / size_of<T>;
  static constexpr index_t most_keys = 16 * gemm::tile_rows;

  struct task {
    index_t batch, head, query, queries;
    std::byte* scratch;

    T* part(index_t offset) const { return part_of<T>(scratch, offset); }
  };

  index_t tasks() const { return p_.batches * p_.heads * blocks_; }

  void run_task(const task& t, int slot) const {
    // Vectors cover whole cache lines, of which the kernels may fill only a part.
    if (t.queries < width) {
      fill_elements<T>(t.part(queries_at_), (statistics_at_ - queries_at_) / size_of<T>, 0);
    }
    p_.q.read(p_.query_offset(t.batch, t.head, t.query), p_.q.stride(3), p_.q.stride(2),
              t.part(queries_at_), width, p_.k.dim, t.queries);
    scale_vectors(t.part(queries_at_), p_.k.dim * width, p_.scale);
    fill_elements(t.part(statistics_at_), width, softmax::hidden);
    fill_elements<T>(t.part(statistics_at_) + width, width, 0);

    const index_t keys = p_.visible(t.query + t.queries - 1);
    const index_t step = gemm::even_part(keys, most_keys, gemm::tile_rows);
    if (keys == 0) fill_elements<T>(t.part(sums_at_), p_.v.dim * width, 0);
    for (index_t key = 0; key < keys; key += step) {
      const index_t count = lesser(step, keys - key);
      find_scores(t, key, count);
      hide_scores(t, key, count);
      weigh_scores(t, key, count);
      add_values(t, key, count);
    }
    hand_over(t, slot);
  }

  key_block block_of(const typename attention_problem<T>::cache& x, const task& t, index_t key,
                     index_t count) const {
    return x.block(t.batch, t.head / p_.group, key, count,
                   x.reader.is_native() ? nullptr : t.part(copy_at_));
  }

  void multiply(const task& t, index_t rows, index_t depth, const key_block& a, const T* b, T* c,
                bool accumulate) const {
    gemm::multiply_tiles<T>(
        *p_.kernels, {rows, t.queries, depth, static_cast<const T*>(a.data), a.down, a.across, b,
                      width, p_.kernels->tile_cols, 0, c, width, accumulate});
  }

  void find_scores(const task& t, index_t key, index_t count) const {
    if (p_.k.dim == 0) return fill_elements<T>(t.part(scores_at_), count * width, 0);
    multiply(t, count, p_.k.dim, block_of(p_.k, t, key, count), t.part(queries_at_),
             t.part(scores_at_), false);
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

  void weigh_scores(const task& t, index_t key, index_t count) const {
    for (index_t col = 0; col < t.queries; col += lanes) {
      T* const largest = t.part(statistics_at_) + col;
      const simd::vec<T> factor =
          softmax::absorb_columns(t.part(scores_at_) + col, width, count, largest, largest + width);
      if (key == 0 || simd::all(factor == T{1})) continue;
      T* const sums = t.part(sums_at_) + col;
      for (index_t d = 0; d < p_.v.dim; ++d) {
        simd::store(sums + d * width, simd::load(sums + d * width) * factor);
      }
    }
  }

  void add_values(const task& t, index_t key, index_t count) const {
    const key_block values = block_of(p_.v, t, key, count);
    multiply(t, p_.v.dim, count, {values.data, values.across, values.down}, t.part(scores_at_),
             t.part(sums_at_), key > 0);
  }

  void hand_over(const task& t, int slot) const {
    T* const sums = t.part(sums_at_);
    const index_t dim = p_.v.dim;
    for (index_t col = 0; col < t.queries; col += lanes) {
      const simd::vec<T> total = simd::load(t.part(statistics_at_) + width + col);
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
  index_t blocks_;
  int workers_;
  scratch_layout slot_;
  index_t queries_at_ = 0, scores_at_ = 0, sums_at_ = 0, statistics_at_ = 0;
  /// Holds keys or values that need converting, and at last the result.
  index_t copy_at_ = 0;
  index_t mask_at_ = 0;
};

}  // namespace WEFT_ISA
}  // namespace weft::detail
