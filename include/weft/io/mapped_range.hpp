// One tensor's bytes in a mapped file, which stay resident only while something reads them.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstring>
#include <memory>
#include <utility>

#include <weft/io/mapped_file.hpp>
#include <weft/tensor/foreign_owner.hpp>

namespace weft::detail {

class mapped_range {
 public:
  mapped_range(std::shared_ptr<const mapped_file> file, index_t offset, index_t bytes)
      : file_(std::move(file)), offset_(offset), size_(bytes) {}

  const std::byte* data() const { return file_->data() + offset_; }
  index_t size() const { return size_; }

  /// Gives up the pages of part of the range, unless a view shows it.
  void release(index_t first, index_t last) const noexcept {
    if (leases_ == 0) file_->release(offset_ + first, offset_ + last);
  }

  /// An owner for views of the range, which keeps the file mapped.
  friend storage lease_of(const std::shared_ptr<mapped_range>& range) {
    storage owner = foreign_owner([range] { range->end_lease(); });
    ++range->leases_;
    return owner;
  }

 private:
  void end_lease() noexcept {
    --leases_;
    release(0, size_);
  }

  std::shared_ptr<const mapped_file> file_;
  index_t offset_;
  index_t size_;
  std::atomic<index_t> leases_{0};
};

/// Reads a range from start to end, and gives up the pages behind it.
class mapped_input final : public input {
 public:
  mapped_input(file_name given, const mapped_range& range)
      : input(std::move(given)), range_(range) {}

  index_t left() const override { return range_.size() - position_; }

  void read(void* to, index_t bytes) override {
    if (bytes > left()) name.refuse({"it is cut off"});
    for (index_t done = 0; done < bytes; done += step) {
      const index_t some = lesser(step, bytes - done);
      std::memcpy(static_cast<std::byte*>(to) + done, range_.data() + position_,
                  static_cast<std::size_t>(some));
      position_ += some;
      if (position_ - released_ >= step || left() == 0)
        range_.release(std::exchange(released_, position_), position_);
    }
  }

 private:
  static constexpr index_t step = 4 << 20;

  const mapped_range& range_;
  index_t position_ = 0;
  index_t released_ = 0;
};

}  // namespace weft::detail
