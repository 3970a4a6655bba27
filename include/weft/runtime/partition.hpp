// Cutting a range of work into chunks.
#pragma once

#include <stdexcept>

#include <weft/base/errors.hpp>
#include <weft/base/function_ref.hpp>
#include <weft/base/index.hpp>

namespace weft {

/// The indices from `first` up to, but not including, `last`.
struct index_range {
  index_t first = 0;
  index_t last = 0;

  constexpr index_t size() const { return last - first; }
  friend constexpr bool operator==(index_range, index_range) = default;
};

/// `total` items in `chunks` consecutive chunks of `chunk_size`. The last may be shorter; none is
/// empty.
struct work_partition {
  index_t total = 0;
  index_t chunk_size = 1;
  index_t chunks = 0;

  constexpr index_range range(index_t i) const {
    const index_t first = i * chunk_size;
    return {first, first + detail::lesser(chunk_size, total - first)};
  }
};

namespace detail {

using task_body = function_ref<void(index_t first, index_t last, int slot)>;

constexpr work_partition chunks_of(index_t total, index_t chunk_size) {
  return {total, chunk_size, total == 0 ? 0 : (total - 1) / chunk_size + 1};
}

/// Share `i` of `total` items dealt into `shares` whose sizes differ by at most one.
constexpr index_range even_share(index_t total, index_t shares, index_t i) {
  const index_t size = total / shares;
  const index_t longer = total % shares;
  return {i * size + lesser(i, longer), (i + 1) * size + lesser(i + 1, longer)};
}

}  // namespace detail

/// Cuts `total` items into at most one chunk for each of `threads`.
constexpr work_partition partition_work(index_t total, index_t threads) {
  if (total < 0 || threads < 1) {
    detail::fail<std::invalid_argument>(
        "partition_work", {"cannot share ", total, " items among ", threads, " threads"});
  }
  return detail::chunks_of(total, total == 0 ? 1 : (total - 1) / threads + 1);
}

}  // namespace weft
