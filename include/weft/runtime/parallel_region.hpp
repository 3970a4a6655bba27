// One parallel region on oneTBB: who takes which slot, and which slot runs which tasks.
#pragma once

#include <atomic>
#include <cstddef>
#include <new>
#include <utility>

#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

#include <weft/base/config.hpp>
#include <weft/base/index.hpp>
#include <weft/runtime/partition.hpp>

namespace weft::detail {

/// The most threads that one region uses. Its bookkeeping lives on the caller's stack.
inline constexpr int max_workers = 512;

class parallel_region {
 public:
  parallel_region(int workers, index_t tasks, task_body body) : workers_(workers), body_(body) {
    for (int slot = 0; slot < workers; ++slot) {
      const index_range own = even_share(tasks, workers, slot);
      new (&shares_[slot].value) share{own.first, own.last, false};
    }
  }

  /// Runs every task on `arena`, or on the calling thread's if that is null, and rethrows the first
  /// exception. While the caller waits, it runs no work but this region's: other work might use its
  /// `thread_local` variables, or need a lock that it holds.
  void run(tbb::task_arena* arena) {
    const awaiting scope(this);
    bool has_run = false;
    const auto run_isolated = [&] {
      if (!admits_this_thread()) return;
      has_run = true;
      tbb::this_task_arena::isolate([&] { group_.run_and_wait(worker{this, workers_ - 1}); });
    };
    if (arena == nullptr) return run_isolated();
    while (!has_run) arena->execute(run_isolated);
  }

 private:
  struct alignas(cache_line) share {
    std::atomic<index_t> next;
    index_t last;
    std::atomic<bool> has_owner;
  };

  /// Lets the constructor touch only the shares in use.
  union lazy_share {
    lazy_share() {}  // NOLINT(modernize-use-equals-default): that would be deleted
    share value;
  };

  /// Names the region that this thread is waiting for.
  struct awaiting {
    static inline constinit thread_local const parallel_region* region = nullptr;
    const parallel_region* outer;

    explicit awaiting(const parallel_region* inner) : outer(std::exchange(region, inner)) {}
    ~awaiting() { region = outer; }
  };

  /// `execute` hands its function to the threads of a full arena, and may then wait among them in a
  /// way that cannot be isolated. Such a caller turns down the work of other regions, which loses
  /// nothing: any worker drains all the shares, and `run` tries again.
  bool admits_this_thread() const {
    return awaiting::region == nullptr || awaiting::region == this;
  }

  struct worker {
    parallel_region* region;
    int recruits;

    void operator()() const { region->work(recruits); }
  };

  WEFT_NOINLINE void work(int recruits) {
    if (!admits_this_thread()) return;
    // Each recruit starts half of the rest, so all have started after log(workers) steps.
    for (; recruits > 0; recruits /= 2) group_.run(worker{this, (recruits - 1) / 2});
    const int slot = take_slot();
    for (int i = 0; i < workers_; ++i) drain(shares_[(slot + i) % workers_].value, slot);
  }

  /// A thread prefers the same slot in every region, and so finds that share's data in its cache.
  int take_slot() {
    int slot = tbb::this_task_arena::current_thread_index() % workers_;
    while (shares_[slot].value.has_owner.exchange(true, std::memory_order_relaxed)) {
      slot = (slot + 1) % workers_;
    }
    return slot;
  }

  /// Claims a quarter of what is left at a time: few claims, and small ones near the end.
  void drain(share& from, int slot) {
    index_t first = from.next.load(std::memory_order_relaxed);
    while (first < from.last && !context_.is_group_execution_cancelled()) {
      const index_t last = first + greater(1, (from.last - first) / 4);
      if (from.next.compare_exchange_weak(first, last, std::memory_order_relaxed)) {
        body_(first, last, slot);
        first = last;
      }
    }
  }

  lazy_share shares_[max_workers];
  int workers_;
  task_body body_;
  // Isolated, or cancelling a task group of the caller's would leave a result half written.
  tbb::task_group_context context_{tbb::task_group_context::isolated,
                                   tbb::task_group_context::fp_settings};
  tbb::task_group group_{context_};
};

}  // namespace weft::detail
