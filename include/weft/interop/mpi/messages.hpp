// Moves blocks between ranks that have agreed on them, a message at a time.
#pragma once

#include <cstddef>

#include <weft/interop/mpi/block.hpp>
#include <weft/interop/mpi/communicator.hpp>

namespace weft::detail {

/// Calls `f(first, count)` for each message of `total` elements of `bytes` each.
template <class F>
void for_each_message(index_t total, index_t bytes, F f) {
  const index_t most = mpi_message_bytes / bytes;
  for (index_t first = 0; first < total; first += most) f(first, lesser(most, total - first));
}

inline void broadcast_block(const mpi::communicator& ranks, const message_block& x, int root) {
  const bool sends = ranks.rank() == root;
  std::byte* const buffer = message_buffer(ranks, 0);
  for_each_message(x.size(), x.element_bytes(), [&](index_t first, index_t count) {
    std::byte* const values = sends ? x.read(first, count, buffer) : x.room(first, buffer);
    const auto bytes = static_cast<int>(count * x.element_bytes());
    check_mpi(MPI_Bcast(values, bytes, MPI_BYTE, root, ranks.handle()));
    if (!sends) x.write(first, count, values);
  });
}

/// Sends `out` to rank `to` while it receives `in`, of the same size, from rank `from`. Either may
/// be this rank, or `MPI_PROC_NULL`.
inline void trade_blocks(const mpi::communicator& ranks, const message_block& out, int to,
                         const message_block& in, int from) {
  for_each_message(out.size(), out.element_bytes(), [&](index_t first, index_t count) {
    std::byte* const buffer = message_buffer(ranks, 0);
    const std::byte* const sent = to == MPI_PROC_NULL ? buffer : out.read(first, count, buffer);
    std::byte* const room = in.room(first, message_buffer(ranks, 1));
    const auto bytes = static_cast<int>(count * out.element_bytes());
    check_mpi(MPI_Sendrecv(sent, to == MPI_PROC_NULL ? 0 : bytes, MPI_BYTE, to, 0, room, bytes,
                           MPI_BYTE, from, 0, ranks.handle(), MPI_STATUS_IGNORE));
    if (from != MPI_PROC_NULL) in.write(first, count, room);
  });
}

inline void send_block(const mpi::communicator& ranks, const message_block& x, int to) {
  trade_blocks(ranks, x, to, x, MPI_PROC_NULL);
}

inline void receive_block(const mpi::communicator& ranks, const message_block& x, int from) {
  trade_blocks(ranks, x, MPI_PROC_NULL, x, from);
}

inline void copy_own_block(const mpi::communicator& ranks, const message_block& from,
                           const message_block& to) {
  for_each_message(from.size(), from.element_bytes(), [&](index_t first, index_t count) {
    to.write(first, count, from.read(first, count, message_buffer(ranks, 0)));
  });
}

}  // namespace weft::detail
