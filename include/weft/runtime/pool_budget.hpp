// How much memory a pool may hold, in use and cached together.
#pragma once

#include <cstddef>
#include <cstdint>

#include <weft/runtime/size_class.hpp>

namespace weft::detail {

/// A little over the peak of live memory, so that the sizes which a growing tensor leaves behind go
/// back upstream. A loop may need more, since blocks of one size cannot serve another. It shows
/// that by asking again for a block that was given up, and the budget then grows by that block. So
/// its second round gives up nothing, and its third asks for nothing.
class pool_budget {
 public:
  void note_release(size_class size) { ++released_[size.index]; }

  /// For a request that the cache cannot serve: how many bytes may stay cached.
  std::size_t note_miss(size_class size, std::size_t in_use, std::size_t cap) {
    const std::size_t live = in_use + size.bytes;
    if (live > peak_) peak_ = live;
    if (released_[size.index] > 0) {
      --released_[size.index];
      if (learnt_ < cap) learnt_ += size.bytes;
      return cap;
    }
    // A loop has no new sizes, so each is a reason to doubt what was learnt. Otherwise a tensor
    // that grows through the sizes of a larger one would pass for a loop.
    const std::size_t doubt = 4 * size.bytes;
    learnt_ -= doubt < learnt_ ? doubt : learnt_;
    return (peak_ - live) + peak_ / 8 + learnt_ + always_allowed;
  }

 private:
  /// Small loops settle in their first round.
  static constexpr std::size_t always_allowed = std::size_t{8} << 20;

  std::size_t peak_ = 0;
  std::size_t learnt_ = 0;
  /// For each size, the blocks that went upstream and have not been asked for again.
  std::uint32_t released_[size_classes] = {};
};

}  // namespace weft::detail
