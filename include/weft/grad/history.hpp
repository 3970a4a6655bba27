// The graph that statements form at run time. Each vertex is the *history* of some variables: a
// leaf, or the statement that computed them from others.
#pragma once

#include <atomic>
#include <bit>
#include <cstdint>
#include <mutex>
#include <stdexcept>
#include <string_view>
#include <weft/grad/gradient_sum.hpp>
#include <weft/grad/pooled_object.hpp>

namespace weft {

/// A gradient cannot be computed, or would be wrong.
struct grad_error : std::logic_error {
  using std::logic_error::logic_error;
};

namespace detail {

/// Counts the calls of `grad` and `checkpoint`, which so tell what was made before them.
inline std::atomic<std::uint64_t> current_epoch{0};

inline std::uint64_t start_epoch() { return current_epoch.fetch_add(1) + 1; }

/// How far a backward pass goes.
struct reach {
  /// Older statements are not run.
  std::uint64_t runs_from = 0;
  /// Older variables are constants.
  std::uint64_t adds_from = 0;
};

/// A hash of all that some statements will read, which tells whether a second run has given the
/// same.
struct fingerprint {
  /// Variables from before this epoch are known by their address and version.
  std::uint64_t start = 0;
  std::uint64_t value = 0;

  void add(std::uint64_t number) { value = (std::rotl(value, 27) ^ number) * 0x9E3779B97F4A7C15; }

  void add(const void* data, index_t bytes) {
    add(std::hash<std::string_view>{}(
        {static_cast<const char*>(data), static_cast<std::size_t>(bytes)}));
  }
};

class history;

/// Leads to the gradient of one variable.
struct edge {
  shared<history> to;
  int result = 0;

  gradient_sum& sum() const;
};

class history : public pooled_object {
 public:
  /// A chain may be too long to free by recursion, so each thread keeps a list of what is to go.
  void remove_owner() noexcept {
    if (!was_last_owner()) return;
    static thread_local history* doomed = nullptr;
    static thread_local bool is_freeing = false;
    next_ready = std::exchange(doomed, this);
    if (std::exchange(is_freeing, true)) return;
    while (doomed != nullptr) destroy(std::exchange(doomed, doomed->next_ready));
    is_freeing = false;
  }

  virtual ~history() = default;

  /// Throws if `run` could not give the right gradients.
  virtual void check() const {}
  /// Adds to the gradients of `inputs`, from its own.
  virtual void run(const reach& /*how_far*/) {}
  /// Adds all that `run` will read.
  virtual void describe(fingerprint& /*print*/) const {}
  /// Frees all that `run` needs.
  virtual void release() noexcept {}

  const std::uint64_t epoch = current_epoch.load(std::memory_order_relaxed);
  table<edge> inputs;
  /// One for each result.
  table<gradient_sum> gradients;
  /// Only a leaf has one, since graphs on different threads may share it.
  std::mutex* lock = nullptr;
  /// For a leaf, how often a writable view of its values has been made.
  std::atomic<std::uint64_t> version{0};

  /// A leaf that `grad` has made.
  bool is_argument = false;
  /// A leaf that was computed from other variables under `no_grad`.
  bool is_unrecorded = false;

  bool is_leaf() const { return lock != nullptr; }

  // ---- For the backward pass that has claimed it
  std::atomic<const void*> claimed_by{nullptr};
  /// How many of its users have yet to run.
  index_t waiting = 0;
  history* next_found = nullptr;
  history* next_ready = nullptr;
};

inline gradient_sum& edge::sum() const { return to->gradients[result]; }

/// Throws if a leaf has had another `version` since a statement read it.
inline void check_unchanged(const history& leaf, std::uint64_t version) {
  if (leaf.version == version) return;
  fail<grad_error>("backward", {"mutable_value() was called on a variable after a statement had "
                                "recorded its values; update it after backward"});
}

class leaf_history final : public history {
 public:
  leaf_history() {
    gradients = {&gradient_, 1};
    lock = &mutex_;
  }

 private:
  gradient_sum gradient_;
  std::mutex mutex_;
};

/// Holds the locks of the leaves among `inputs`, which it takes in the order of their addresses.
class leaves_lock {
 public:
  explicit leaves_lock(table<edge> inputs) : inputs_(inputs) {
    for (std::mutex* m = after(nullptr); m != nullptr; m = after(m)) m->lock();
  }
  leaves_lock(const leaves_lock&) = delete;
  leaves_lock& operator=(const leaves_lock&) = delete;
  ~leaves_lock() {
    for (std::mutex* m = after(nullptr); m != nullptr; m = after(m)) m->unlock();
  }

 private:
  std::mutex* after(const std::mutex* last) const {
    const auto address = [](const std::mutex* m) { return reinterpret_cast<std::uintptr_t>(m); };
    std::mutex* next = nullptr;
    for (const edge& input : inputs_) {
      std::mutex* const own = input.to->lock;
      if (address(own) > address(last) && (next == nullptr || address(own) < address(next)))
        next = own;
    }
    return next;
  }

  table<edge> inputs_;
};

inline bool& is_recording() {
  static thread_local bool records = true;
  return records;
}

/// Turns recording on or off on this thread, while it lives.
class recording_scope {
 public:
  explicit recording_scope(bool records) : before_(std::exchange(is_recording(), records)) {}
  recording_scope(const recording_scope&) = delete;
  recording_scope& operator=(const recording_scope&) = delete;
  ~recording_scope() { is_recording() = before_; }

 private:
  bool before_;
};

}  // namespace detail

/// While it lives, nothing is recorded on this thread: every new variable is a leaf.
class [[nodiscard]] no_grad : detail::recording_scope {
 public:
  no_grad() : recording_scope(false) {}
};

}  // namespace weft
