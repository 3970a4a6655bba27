// Starting MPI, and the group of processes that a collective operation runs on.
#pragma once

#include <cstddef>
#include <exception>
#include <memory>
#include <stdexcept>

// MPI's C++ bindings left the standard in 3.0. A program that wants them includes <mpi.h> first.
#if !defined(OMPI_SKIP_MPICXX)
#define OMPI_SKIP_MPICXX 1
#endif
#if !defined(MPICH_SKIP_MPICXX)
#define MPICH_SKIP_MPICXX 1
#endif
#include <mpi.h>

#include <weft/base/errors.hpp>
#include <weft/runtime/partition.hpp>

namespace weft {
namespace detail {

/// No message is longer, so MPI's `int` counts are enough for a tensor of any size.
inline constexpr index_t mpi_message_bytes = index_t{1} << 22;

/// MPI returns an error only if the user's communicator has an error handler that lets it.
inline void check_mpi(int status) {
  if (status == MPI_SUCCESS) return;
  char text[MPI_MAX_ERROR_STRING] = "";
  int length = 0;
  MPI_Error_string(status, text, &length);
  fail<std::runtime_error>("mpi", {+text});
}

inline bool is_mpi_running() {
  int started = 0;
  int ended = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&ended);
  return started != 0 && ended == 0;
}

}  // namespace detail

namespace mpi {

/// Starts MPI and ends it, unless the program has started it already. Any thread may then call MPI,
/// but only one at a time.
class environment {
 public:
  environment() : owns_(!detail::is_mpi_running()) {
    int provided = 0;
    if (owns_)
      detail::check_mpi(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided));
  }
  environment(const environment&) = delete;
  environment& operator=(const environment&) = delete;

  /// A rank that leaves by an exception may be the only one, so it does not wait for the others.
  /// `mpirun` ends them when it exits.
  ~environment() {
    if (owns_ && std::uncaught_exceptions() == 0 && detail::is_mpi_running()) MPI_Finalize();
  }

 private:
  bool owns_;
};

/// A duplicate of an MPI communicator, so that weft's messages never meet the program's own, with
/// two message buffers. All its ranks make it together, and one thread uses it at a time.
class communicator {
 public:
  explicit communicator(MPI_Comm original = MPI_COMM_WORLD)
      : buffers_(new std::byte[2 * detail::mpi_message_bytes]) {
    if (!detail::is_mpi_running()) {
      detail::fail<std::logic_error>("mpi::communicator",
                                     {"MPI is not running; make an mpi::environment first"});
    }
    detail::check_mpi(MPI_Comm_dup(original, &handle_));
    MPI_Comm_rank(handle_, &rank_);
    MPI_Comm_size(handle_, &size_);
  }
  communicator(const communicator&) = delete;
  communicator& operator=(const communicator&) = delete;

  ~communicator() {
    if (detail::is_mpi_running()) MPI_Comm_free(&handle_);
  }

  int rank() const { return rank_; }
  int size() const { return size_; }
  MPI_Comm handle() const { return handle_; }

  /// This rank's part of `total` items, as `scatter` deals them: the first ranks get one more.
  index_range share(index_t total) const { return detail::even_share(total, size_, rank_); }

  friend std::byte* message_buffer(const communicator& ranks, int which) {
    return ranks.buffers_.get() + which * detail::mpi_message_bytes;
  }

 private:
  std::unique_ptr<std::byte[]> buffers_;
  MPI_Comm handle_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 1;
};

}  // namespace mpi
}  // namespace weft
