// What every runtime shares: pooled memory, cached kernels, and errors that a kernel finds.
#pragma once

#include <bit>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include <weft/base/errors.hpp>
#include <weft/gpu/compiler/ir.hpp>
#include <weft/gpu/runtime/embedded.hpp>
#include <weft/gpu/runtime/index_checks.hpp>

namespace weft::gpu {

struct device_stats {
  index_t bytes_in_use = 0;
  index_t bytes_cached = 0;
  /// Calls to the driver's allocator.
  index_t allocations = 0;
  index_t kernels_compiled = 0;
  /// Of those, how many were generated ahead of time.
  index_t kernels_embedded = 0;
  index_t launches = 0;
  index_t library_products = 0;
  index_t submissions = 0;
  index_t waits = 0;
};

}  // namespace weft::gpu

namespace weft::detail::accel {

/// A driver's buffer or compiled kernel.
using handle = std::uint64_t;

/// `c = a b` in `float`, for each of `batches`. `c` is row-major.
struct library_product {
  struct matrix {
    handle buffer;
    index_t offset, batch_stride, row_stride, col_stride;
  };
  index_t batches, m, n, k;
  matrix a, b;
  handle c;
};

/// Work runs in the order in which it is given, so memory can be reused as soon as it is returned.
/// Callers hold `mutex`.
class backend {
 public:
  backend() = default;
  backend(const backend&) = delete;
  backend& operator=(const backend&) = delete;
  virtual ~backend() = default;

  std::recursive_mutex mutex;
  std::string name;
  gpu::target target;
  gpu::device_stats stats;
  /// If set, every kernel is added to `kept` as it is compiled.
  bool keeps_kernels = false;
  sequence<kernel> kept;
  std::map<std::uint64_t, gpu::embedded_kernel> embedded;

  // ---- What a driver supplies

  /// Copies the bytes before it returns.
  virtual void write(handle to, const void* from, index_t bytes) = 0;
  /// Waits for all earlier work.
  virtual void read(handle from, void* to, index_t bytes) = 0;
  virtual void launch(handle program, const sequence<handle>& buffers,
                      const sequence<std::int32_t>& words, index_t groups) = 0;
  /// Starts what has been given so far.
  virtual void submit() {}
  virtual void wait() {}
  virtual bool has_library_product() { return false; }
  virtual void multiply(const library_product& /*product*/) {}

  // ---- Memory

  /// Rounds `bytes` up to the size that is pooled.
  handle take(std::string_view operation, index_t& bytes) {
    if (bytes > target.max_buffer_bytes) {
      fail<device_error>(operation, {"a buffer of ", bytes, " bytes is past the limit of ", name,
                                     ", which is ", target.max_buffer_bytes});
    }
    const auto octave = static_cast<index_t>(std::bit_floor(static_cast<std::uint64_t>(bytes)));
    bytes = lesser(round_up(greater(bytes, 1), greater(octave / 8, 256)), target.max_buffer_bytes);
    handle buffer = 0;
    if (const auto found = pool_.find(bytes); found != pool_.end()) {
      buffer = found->second;
      pool_.erase(found);
      stats.bytes_cached -= bytes;
    } else {
      buffer = allocate(bytes);
      if (buffer == 0) {
        trim();
        buffer = allocate(bytes);
      }
      if (buffer == 0) {
        fail<device_error>(operation,
                           {name, " is out of memory: ", bytes, " bytes are needed, and ",
                            stats.bytes_in_use, " are in use"});
      }
      ++stats.allocations;
    }
    stats.bytes_in_use += bytes;
    return buffer;
  }

  void give_back(handle buffer, index_t bytes) {
    pool_.emplace(bytes, buffer);
    stats.bytes_in_use -= bytes;
    stats.bytes_cached += bytes;
  }

  void trim() {
    wait();
    for (const auto& [bytes, buffer] : pool_) release(buffer);
    pool_.clear();
    stats.bytes_cached = 0;
  }

  // ---- Kernels

  struct program {
    handle code = 0;
    /// The buffers that follow the caller's.
    sequence<handle> tables;
  };

  /// By what decides their code.
  std::map<sequence<std::uint64_t>, program> programs;

  program load(kernel k) {
    program made;
    for (const buffer_slot& slot : k.buffers) {
      if (slot.table != nullptr) made.tables.add(table_of(slot));
    }
    const std::uint64_t identity = fingerprint(k, target);
    handle& code = compiled_[identity];
    if (code == 0) {
      const auto found = embedded.find(identity);
      code = compile(k, found == embedded.end() ? nullptr : &found->second);
      ++stats.kernels_compiled;
      stats.kernels_embedded += found == embedded.end() ? 0 : 1;
      if (keeps_kernels) kept.add(std::move(k));
    }
    made.code = code;
    return made;
  }

  // ---- Indices that a kernel checks

  index_checks checks;

  /// The buffer of `index_checks::verdicts`.
  handle verdicts() {
    if (verdicts_ == 0) verdicts_ = permanent(no_verdicts.begin(), sizeof no_verdicts);
    return verdicts_;
  }

  /// Makes room for the checks of one evaluation.
  void reserve_checks(int count) {
    if (checks.count() + count > index_checks::capacity) collect_verdicts();
  }

  /// Throws a wrong index that a kernel has found, if the caller is to be told of it.
  void report_errors() {
    collect_verdicts();
    checks.report();
  }

 protected:
  /// 0 if there is no room.
  virtual handle allocate(index_t bytes) = 0;
  virtual void release(handle buffer) = 0;
  virtual handle compile(const kernel& k, const gpu::embedded_kernel* ready) = 0;

  /// For a driver's destructor, once the device is idle.
  void release_all() {
    for (const auto& [bytes, buffer] : pool_) release(buffer);
    for (const handle buffer : permanent_) release(buffer);
  }

 private:
  static constexpr index_checks::verdicts no_verdicts{};

  /// A copy that lasts as long as the device, and does not count as in use.
  handle permanent(const void* data, index_t bytes) {
    index_t taken = bytes;
    const handle buffer = take("eval", taken);
    permanent_.add(buffer);
    stats.bytes_in_use -= taken;
    write(buffer, data, bytes);
    return buffer;
  }

  handle table_of(const buffer_slot& slot) {
    handle& buffer = tables_[slot.table];
    if (buffer == 0) buffer = permanent(slot.table, slot.table_bytes);
    return buffer;
  }

  void collect_verdicts() {
    if (checks.count() == 0) return;
    index_checks::verdicts found{};
    read(verdicts(), found.begin(), 4 * checks.count());
    if (checks.judge(found)) write(verdicts(), no_verdicts.begin(), sizeof no_verdicts);
  }

  std::multimap<index_t, handle> pool_;
  sequence<handle> permanent_;
  std::map<const void*, handle> tables_;
  handle verdicts_ = 0;
  std::map<std::uint64_t, handle> compiled_;
};

/// A buffer from the pool. It keeps its device alive.
class memory {
 public:
  memory(std::shared_ptr<backend> on, std::string_view operation, index_t bytes)
      : owner(std::move(on)), bytes_(bytes) {
    const std::lock_guard lock(owner->mutex);
    buffer = owner->take(operation, bytes_);
  }
  memory(const memory&) = delete;
  memory& operator=(const memory&) = delete;
  ~memory() {
    const std::lock_guard lock(owner->mutex);
    owner->give_back(buffer, bytes_);
  }

  const std::shared_ptr<backend> owner;
  handle buffer = 0;

 private:
  index_t bytes_;
};

using shared_memory = std::shared_ptr<memory>;

}  // namespace weft::detail::accel
