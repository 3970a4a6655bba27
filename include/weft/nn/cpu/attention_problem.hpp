// What both attention kernels know of one evaluation.
#pragma once

#include <weft/cpu/long_sums.hpp>
#include <weft/cpu/producer.hpp>
#include <weft/nn/cpu/hidden_values.hpp>
#include <weft/nn/cpu/online_softmax.hpp>
#include <weft/nn/cpu/reader.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

/// A block of keys or values as a kernel reads it.
struct key_block {
  const void* data;
  index_t down, across;
};

template <class T>
struct attention_problem {
  /// Keys or values.
  struct cache {
    block_reader<T> reader;
    /// For their stored type.
    const gemm::kernel_table<T>* kernels;
    index_t dim;

    bool has_direct_rows() const { return kernels->loads_directly && reader.stride(3) == 1; }

    /// `count` rows from `first`: where they lie, or as `T` in `buffer` if that is given.
    key_block block(index_t batch, index_t head, index_t first, index_t count, T* buffer) const {
      const index_t at =
          batch * reader.stride(0) + head * reader.stride(1) + first * reader.stride(2);
      if (buffer == nullptr) return {reader.address(at), reader.stride(2), reader.stride(3)};
      reader.read(at, reader.stride(2), reader.stride(3), buffer, dim, count, dim);
      return {buffer, dim, 1};
    }
  };

  index_t batches, heads;
  /// The query heads that share one head of keys and values.
  index_t group;
  index_t queries, keys;
  block_reader<T> q;
  cache k, v;
  T scale;
  bool is_causal;
  /// Has strides for the last of the axes batch, head, query and key; or is null.
  const bound_operand* mask;
  int mask_rank;
  void (*apply_mask)(T* scores, const std::byte* mask, index_t count, bool repeats);
  const gemm::kernel_table<T>* kernels;
  function_ref<void(const finished_block&, int)> epilogue;
  allowed_threads threads;

  /// How many keys a query sees. The last query is aligned with the last key.
  index_t visible(index_t query) const {
    return is_causal ? greater(query + keys - queries + 1, 0) : keys;
  }

  bool hides_keys() const { return mask != nullptr || visible(0) < keys; }

  index_t query_offset(index_t batch, index_t head, index_t query) const {
    return batch * q.stride(0) + head * q.stride(1) + query * q.stride(2);
  }

  index_t mask_stride(int axis) const {
    return axis + mask_rank < 4 ? 0 : mask->strides[axis + mask_rank - 4];
  }

  /// Masks `rows` x `cols` scores from a query and a key on. `buffer` has room for as many of the
  /// mask's elements. Each row is a query's, unless they are `transposed`.
  void mask_scores(T* scores, index_t stride, index_t rows, index_t cols, bool transposed,
                   const list<index_t, 4>& first, std::byte* buffer) const {
    index_t at = mask->offset;
    for (int axis = 0; axis < 4; ++axis) at += first[axis] * mask_stride(axis);
    index_t down = mask_stride(transposed ? 3 : 2);
    const index_t across = mask_stride(transposed ? 2 : 3);
    const std::byte* from = address_of(*mask, at);
    if (across != 0 && across != 1) {
      read_box(*mask, at, {{rows, down, cols}, {cols, across, 1}}, buffer);
      from = buffer;
      down = cols;
    }
    for (index_t r = 0; r < rows; ++r) {
      apply_mask(scores + r * stride, from + r * down * mask->bytes, cols, across == 0);
    }
  }

  index_t mask_bytes(index_t elements) const {
    return mask != nullptr ? elements * mask->bytes : 0;
  }

  /// About the cycles of one thread, for vectors that are filled.
  double cycles() const {
    return static_cast<double>(batches * heads * queries) *
           static_cast<double>(visible(queries / 2)) * static_cast<double>(k.dim + v.dim + 32) /
           static_cast<double>(kernels->lanes);
  }
};

/// Multiplies `count` elements, rounded up to whole vectors.
template <class T>
void scale_vectors(T* values, index_t count, T factor) {
  for (index_t i = 0; i < count; i += simd::width<T>) {
    simd::store(values + i, simd::load(values + i) * factor);
  }
}

}  // namespace WEFT_ISA
}  // namespace weft::detail
