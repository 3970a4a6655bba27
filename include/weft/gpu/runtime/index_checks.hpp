// Indices are checked on the device, after the evaluation has returned. This keeps track of who is
// still to be told of a wrong one.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string_view>
#include <thread>
#include <vector>

#include <weft/base/errors.hpp>
#include <weft/gpu/compiler/ir.hpp>

namespace weft::detail::accel {

/// A wrong index is thrown to the next thread that waits for the device, which may have been handed
/// the result. If another thread gave the work, it is thrown to that one too.
class index_checks {
 public:
  static constexpr int capacity = 1024;
  /// A word for each check: 0, or an index that is out of range, plus 1 unless it is negative.
  using verdicts = list<std::int32_t, capacity>;

  /// How many await their verdicts.
  int count() const { return open_.count(); }

  /// Returns the check's place among the verdicts.
  int add(std::string_view operation, int axis, index_t size) {
    thread_local const auto thread_life = std::make_shared<char>();
    return open_.add({operation, axis, size, std::this_thread::get_id(), thread_life});
  }

  /// Closes all open checks, and keeps each thread's first failure. Returns whether there was any.
  bool judge(const verdicts& found) {
    bool has_failed = false;
    for (int i = 0; i < count(); ++i) {
      if (found[i] == 0) continue;
      has_failed = true;
      open_[i].verdict = found[i];
      const auto earlier = failure_of(open_[i].thread);
      if (earlier == failed_.end()) {
        failed_.push_back(open_[i]);
      } else if (earlier->was_thrown) {
        *earlier = open_[i];
      } else {
        earlier->thread_life = open_[i].thread_life;
      }
    }
    open_.clear();
    return has_failed;
  }

  /// Throws the calling thread's failure, or else one that nobody has been told of.
  void report() {
    // A later thread may get the id of one that has ended.
    std::erase_if(failed_, [](const check& c) { return c.was_thrown && c.thread_life.expired(); });
    if (const auto own = failure_of(std::this_thread::get_id()); own != failed_.end()) {
      const check c = *own;
      failed_.erase(own);
      c.refuse();
    }
    for (check& c : failed_) {
      if (c.was_thrown) continue;
      c.was_thrown = true;
      c.refuse();
    }
  }

 private:
  struct check {
    std::string_view operation;
    int axis;
    index_t size;
    std::thread::id thread;
    std::weak_ptr<char> thread_life;
    index_t verdict = 0;
    bool was_thrown = false;

    [[noreturn]] void refuse() const {
      const bool is_huge = magnitude(verdict) >= 0x7FFFFFFF;
      fail<index_error>(operation,
                        {"index ", verdict - (verdict > 0 ? 1 : 0), is_huge ? " or beyond" : "",
                         " is out of range for axis ", axis, " of size ", size});
    }
  };

  std::vector<check>::iterator failure_of(std::thread::id thread) {
    return std::find_if(failed_.begin(), failed_.end(),
                        [&](const check& c) { return c.thread == thread; });
  }

  sequence<check> open_;
  std::vector<check> failed_;
};

}  // namespace weft::detail::accel
