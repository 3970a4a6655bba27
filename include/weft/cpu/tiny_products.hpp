// Batches of products that are too small to fill vectors. Each lane takes a product of its own,
// unless a dense kernel can read them as they lie.
#pragma once

#include <string>
#include <utility>

#include <weft/cpu/compute.hpp>
#include <weft/cpu/dense_products.hpp>
#include <weft/cpu/picker.hpp>
#include <weft/cpu/producer.hpp>
#include <weft/cpu/scratch.hpp>
#include <weft/runtime/caches.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

/// Each element of a row-major matrix is a row of `pitch` lanes, the first `count` of them in use.
struct lane_product {
  const std::byte* a;
  const std::byte* b;
  std::byte* c;
  index_t m, n, k;
  index_t count;
  index_t pitch;
  /// If it is only one vector, that serves for all.
  index_t b_pitch;
};

template <class T, class A, class B>
WEFT_FLATTEN void multiply_lanes(const lane_product& given) {
  const lane_product p = given;
  for (index_t lane = 0; lane < p.count; lane += base_lanes) {
    const int count = static_cast<int>(lesser(p.count - lane, base_lanes));
    for (index_t i = 0; i < p.m; ++i) {
      for (index_t j = 0; j < p.n; ++j) {
        const A* a = reinterpret_cast<const A*>(p.a) + i * p.k * p.pitch + lane;
        const B* b =
            reinterpret_cast<const B*>(p.b) + j * p.b_pitch + (p.b_pitch == base_lanes ? 0 : lane);
        simd::vec<T, base_lanes> sum(0);
        for (index_t d = 0; d < p.k; ++d, a += p.pitch, b += p.n * p.b_pitch) {
          sum = simd::fma(simd::convert<T>(simd::load_partial<base_lanes>(a, count)),
                          simd::convert<T>(simd::load_partial<base_lanes>(b, count)), sum);
        }
        simd::store(reinterpret_cast<T*>(p.c) + (i * p.n + j) * p.pitch + lane, sum);
      }
    }
  }
}

class tiny_products final : public producer {
 public:
  using kernel = void (*)(const lane_product&);

  /// Whether transposing so many products costs less than a call of the engine for each.
  static bool suit(index_t batches, index_t m, index_t n, index_t k, index_t sum_bytes) {
    const index_t elements = m * k + k * n + m * n;
    return batches >= base_lanes && k > 0 && elements * sum_bytes <= tuning.tiny_product_bytes;
  }

  /// Whether so many rows, which share a right-hand matrix, are better taken as a product each.
  static bool suit_rows(index_t rows, index_t n, index_t k, bool is_floating) {
    return rows >= (is_floating ? 16 : 4) * base_lanes && k > 0 && (k <= 8 || !is_floating) &&
           n * k <= (is_floating ? 1 : 8) * tuning.tiny_matrix_elements && n <= 8;
  }

  /// If `sharing` is not 0, each row is a product, and so many in turn share a right-hand matrix.
  WEFT_COLD tiny_products(const bound_stage& s, const producer_request& request, kernel multiply,
                          dense_kernel dense, index_t sharing)
      : request_(request),
        multiply_(multiply),
        bytes_(bytes_of(s.planned->type)),
        m_(sharing > 0 ? 1 : s.shape[s.rank - 2]),
        n_(s.shape[s.rank - 1]),
        k_(s.operands[0].shape[s.operands[0].rank - 1]),
        batches_(count_of(s.shape, s.rank - (sharing > 0 ? 1 : 2))),
        shares_b_(sharing > 0),
        stretch_(shares_b_ ? sharing : batches_),
        a_(s, s.operands[0]),
        b_(s, s.operands[1]) {
    // Rows that count as products must each have their own place in A.
    const bool a_suits = shares_b_ ? a_.is_dense && a_.whole.count() == s.operands[0].count()
                                   : a_.is_dense || a_.is_dense_transposed;
    if (a_suits && b_.is_dense) dense_ = dense;
    const index_t elements = m_ * k_ + (shares_b_ ? 0 : k_ * n_) + m_ * n_;
    // An odd number of vectors spreads the rows over the sets of the cache.
    const index_t vectors =
        share_of(caches().l1, tuning.staged_share_of_l1) / (elements * bytes_ * base_lanes);
    pitch_ = (lesser(vectors, ceil_div(stretch_, base_lanes)) | 1) * base_lanes;
    workers_ = static_cast<int>(lesser(
        workers_for(request.threads, static_cast<double>(batches_ * elements) / 2), tiles()));
    writes_directly_ = request.may_borrow_out && request.only_copies &&
                       is_row_major(s.shape, request.out->strides.begin(), s.rank);
    width_ = n_ > 1 ? n_ : m_;
    groups_.cols = width_ == 1 ? all_axes(s.rank) : axis_bit(s.rank - (n_ > 1 ? 1 : 2));
    groups_.rows = all_axes(s.rank) & ~groups_.cols;
    a_at_ = slot_.reserve(m_ * k_ * pitch_ * a_.whole.bytes);
    b_at_ = slot_.reserve(k_ * n_ * b_pitch() * b_.whole.bytes);
    c_at_ = slot_.reserve(m_ * n_ * pitch_ * bytes_);
    out_at_ = slot_.reserve(writes_directly_ ? 0 : m_ * n_ * pitch_ * bytes_);
  }

  axis_groups groups() const override { return groups_; }
  int workers() const override { return workers_; }
  index_t scratch_bytes() const override { return workers_ * slot_.bytes(); }
  WEFT_COLD std::string describe() const override {
    return join({dense_ != nullptr ? "one after another, " : "vectors across the batch, ", pitch_,
                 " products in a tile"});
  }

  void run(std::byte* scratch) const override {
    run_tasks(request_.threads, workers_, tiles(), [&](index_t first, index_t last, int slot) {
      std::byte* const own = scratch + slot * slot_.bytes();
      for (index_t t = first; t < last; ++t) {
        const index_t stretch = t / tiles_per_stretch();
        const index_t done = t % tiles_per_stretch() * pitch_;
        if (shares_b_ && dense_ == nullptr && (t == first || done == 0))
          b_.read(stretch, {base_lanes, 0, 1}, k_, n_, base_lanes, own + b_at_);
        run_tile(stretch * stretch_ + done, lesser(pitch_, stretch_ - done), own, slot);
      }
    });
  }

 private:
  /// An operand, broadcast to the whole batch.
  struct factor {
    per_axis shape{};
    bound_operand whole;
    /// It is row-major, has the type of the sums, and is either one matrix or one for each product.
    bool is_dense;
    /// It would be, but that each matrix is column-major.
    bool is_dense_transposed;
    bool is_one_matrix;

    factor(const bound_stage& s, const bound_operand& x) : whole(x) {
      is_one_matrix = count_of(x.shape, x.rank - 2) == 1;
      const bool fits =
          x.type == s.planned->type &&
          (is_one_matrix || count_of(x.shape, x.rank - 2) == count_of(s.shape, s.rank - 2));
      is_dense = fits && is_row_major(x.shape, x.strides.begin(), x.rank);
      per_axis sizes{};
      per_axis strides = x.strides;
      for (int axis = 0; axis < x.rank; ++axis) sizes[axis] = x.shape[axis];
      std::swap(sizes[x.rank - 2], sizes[x.rank - 1]);
      std::swap(strides[x.rank - 2], strides[x.rank - 1]);
      is_dense_transposed = fits && is_row_major(sizes.begin(), strides.begin(), x.rank);
      for (int back = 1; back <= s.rank; ++back)
        shape[s.rank - back] = back <= 2 ? x.shape[x.rank - back] : s.shape[s.rank - back];
      broadcast(whole, shape.begin(), s.rank);
    }

    /// Gives each element of a matrix a row of `pitch` lanes. `first` and `lanes` count matrices.
    void read(index_t first, side lanes, index_t rows, index_t cols, index_t pitch,
              std::byte* to) const {
      box elements({rows, cols, cols * pitch}, {cols, 1, pitch});
      elements.add({lanes.count, lanes.from * rows * cols, 1});
      row_major_picker(whole).fetch(first * rows * cols, elements, to);
    }
  };

  index_t b_pitch() const { return shares_b_ ? base_lanes : pitch_; }
  index_t tiles_per_stretch() const { return ceil_div(stretch_, pitch_); }
  index_t tiles() const { return batches_ / stretch_ * tiles_per_stretch(); }

  void multiply_as_they_lie(index_t first, index_t count, std::byte* to) const {
    const index_t a_step = a_.is_one_matrix && !shares_b_ ? 0 : m_ * k_;
    const index_t b_step = b_.is_one_matrix ? 0 : k_ * n_;
    const index_t b_first = shares_b_ ? first / stretch_ : first;
    dense_({address_of(a_.whole, a_.whole.offset + first * a_step),
            address_of(b_.whole, b_.whole.offset + b_first * b_step), to, shares_b_ ? 1 : count,
            shares_b_ ? count : m_, a_step, b_step, a_.is_dense ? k_ : 1, a_.is_dense ? 1 : m_});
  }

  void multiply_in_lanes(index_t first, index_t count, std::byte* scratch, std::byte* to) const {
    a_.read(first, {count, 1, 1}, m_, k_, pitch_, scratch + a_at_);
    if (!shares_b_) b_.read(first, {count, 1, 1}, k_, n_, pitch_, scratch + b_at_);
    multiply_(
        {scratch + a_at_, scratch + b_at_, scratch + c_at_, m_, n_, k_, count, pitch_, b_pitch()});
    copier_for(request_.out->context, bytes_)(scratch + c_at_, to,
                                              {{count, 1, m_ * n_}, {m_ * n_, pitch_, 1}});
  }

  void run_tile(index_t first, index_t count, std::byte* scratch, int slot) const {
    const index_t each = m_ * n_;
    const bound_operand& out = *request_.out;
    std::byte* const to =
        writes_directly_ ? address_of(out, out.offset + first * each) : scratch + out_at_;
    if (dense_ != nullptr) {
      multiply_as_they_lie(first, count, to);
    } else {
      multiply_in_lanes(first, count, scratch, to);
    }
    if (writes_directly_) return;
    const index_t rows = each / width_;
    request_.epilogue(each == 1
                          ? finished_block{0, 0, first, 1, count, to, count}
                          : finished_block{0, first * rows, 0, count * rows, width_, to, width_},
                      slot);
  }

  producer_request request_;
  kernel multiply_;
  dense_kernel dense_ = nullptr;
  index_t bytes_;
  index_t m_, n_, k_;
  index_t batches_;
  bool shares_b_;
  /// Tiles do not cross from one stretch of so many products to the next.
  index_t stretch_;
  factor a_, b_;
  /// The products of a tile.
  index_t pitch_ = 0;
  /// The columns of a finished block.
  index_t width_ = 0;
  bool writes_directly_ = false;
  axis_groups groups_;
  int workers_ = 1;
  scratch_layout slot_;
  index_t a_at_ = 0, b_at_ = 0, c_at_ = 0, out_at_ = 0;
};

}  // namespace WEFT_ISA
}  // namespace weft::detail
