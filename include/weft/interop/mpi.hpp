// Collective operations on tensors and views of any element type, layout and size.
//
// Every rank of the communicator makes the same calls in the same order. If they disagree on the
// operation, its options, the element type or the shape, they all throw the same `shape_error`
// before any data moves, and may go on using the communicator.
#pragma once

// <windows.h> leaves these as macros.
#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max

#include <cstddef>
#include <type_traits>
#include <vector>

#include <weft/core.hpp>
#include <weft/interop/mpi/agreement.hpp>
#include <weft/interop/mpi/messages.hpp>
#include <weft/interop/mpi/reduction.hpp>

namespace weft {
namespace detail {

template <int Axis, class X>
constexpr int collective_axis() {
  static_assert(is_axis(Axis, rank_of<X>), "weft::mpi: the axis is out of range");
  return resolve_axis(Axis, rank_of<X>);
}

template <class X>
message_block writable_block(X& x) {
  static_assert(!std::is_const_v<pointee_t<X>>, "weft::mpi: the destination is read-only");
  return message_block(x);
}

/// `gather` or `all_gather`.
template <class T, std::size_t Rank>
tensor<T, Rank> gather_blocks(const mpi::communicator& ranks, collective operation,
                              const message_block& part, int axis, int root) {
  agree(ranks, {.operation = operation, .axis = axis, .root = root, .free_axes = axis_bit(axis)},
        part);
  std::vector<index_t> lengths(static_cast<std::size_t>(ranks.size()));
  check_mpi(MPI_Allgather(&part.shape()[axis], 1, MPI_INT64_T, lengths.data(), 1, MPI_INT64_T,
                          ranks.handle()));

  const bool receives = operation == collective::all_gather || ranks.rank() == root;
  per_axis shape = part.shape();
  shape[axis] = 0;
  for (const index_t length : lengths) shape[axis] += receives ? length : 0;
  tensor<T, Rank> result = allocate_together<T, Rank>(ranks, operation, shape);
  if (!receives) {
    send_block(ranks, part, root);
    return result;
  }

  index_t first = 0;
  for (int from = 0; from < ranks.size(); ++from) {
    const index_t length = lengths[static_cast<std::size_t>(from)];
    const message_block room = message_block(result).part(axis, first, length);
    if (from == ranks.rank()) copy_own_block(ranks, part, room);
    if (operation == collective::all_gather) {
      broadcast_block(ranks, room, from);
    } else if (from != root) {
      receive_block(ranks, room, from);
    }
    first += length;
  }
  return result;
}

}  // namespace detail

namespace mpi {

/// Overwrites `x` with the root's. It is never resized.
template <tensor_like X>
void broadcast(const communicator& ranks, X&& x, int root = 0) {
  const auto block = detail::writable_block(x);
  detail::agree(ranks, {.operation = detail::collective::broadcast, .root = root}, block);
  detail::broadcast_block(ranks, block, root);
}

/// Returns this rank's `share` of the root's `whole`. On other ranks, `whole` gives only the
/// element type and the number of axes, and may be empty.
template <int Axis = 0, tensor_like X>
auto scatter(const communicator& ranks, const X& whole, int root = 0) {
  constexpr int axis = detail::collective_axis<Axis, X>();
  constexpr auto operation = detail::collective::scatter;
  const detail::message_block block(whole);
  detail::agree(
      ranks,
      {.operation = operation, .axis = axis, .root = root, .free_axes = detail::all_axes(max_rank)},
      block);
  detail::per_axis shape = block.shape();
  detail::check_mpi(MPI_Bcast(shape.begin(), max_rank, MPI_INT64_T, root, ranks.handle()));
  const index_t total = shape[axis];
  shape[axis] = ranks.share(total).size();

  auto result = detail::allocate_together<detail::element_t<X>, X::rank>(ranks, operation, shape);
  const detail::message_block mine(result);
  if (ranks.rank() != root) {
    detail::receive_block(ranks, mine, root);
    return result;
  }
  for (int to = 0; to < ranks.size(); ++to) {
    const index_range share = detail::even_share(total, ranks.size(), to);
    const detail::message_block part = block.part(axis, share.first, share.size());
    if (to == root) {
      detail::copy_own_block(ranks, part, mine);
    } else {
      detail::send_block(ranks, part, to);
    }
  }
  return result;
}

/// Joins the ranks' parts in order along `Axis`, where their sizes may differ. Only the root gets
/// them: elsewhere that axis of the result has size 0.
template <int Axis = 0, tensor_like X>
auto gather(const communicator& ranks, const X& part, int root = 0) {
  return detail::gather_blocks<detail::element_t<X>, X::rank>(
      ranks, detail::collective::gather, detail::message_block(part),
      detail::collective_axis<Axis, X>(), root);
}

/// As `gather`, and every rank gets the whole.
template <int Axis = 0, tensor_like X>
auto all_gather(const communicator& ranks, const X& part) {
  return detail::gather_blocks<detail::element_t<X>, X::rank>(
      ranks, detail::collective::all_gather, detail::message_block(part),
      detail::collective_axis<Axis, X>(), 0);
}

/// Replaces each element by its reduction over the ranks.
template <tensor_like X>
void all_reduce(const communicator& ranks, X&& x, reduction how = reduction::sum) {
  const auto block = detail::writable_block(x);
  detail::agree(ranks,
                {.operation = detail::collective::all_reduce, .option = static_cast<index_t>(how)},
                block);
  detail::all_reduce_block<detail::element_t<X>>(ranks, block, how);
}

struct halo_options {
  index_t width = 1;
  /// Whether the first and the last rank are neighbours. If not, their outer halos are left alone.
  bool periodic = false;
};

/// The first and last `width` layers of `x` along `Axis` are its halos, and those between them are
/// its own. This fills each halo with the nearest own layers of the rank on that side.
template <int Axis = 0, tensor_like X>
void exchange_halo(const communicator& ranks, X&& x, const halo_options& options = {}) {
  constexpr int axis = detail::collective_axis<Axis, X>();
  const auto block = detail::writable_block(x);
  const index_t width = options.width;
  const index_t shortest = detail::agree(ranks,
                                         {.operation = detail::collective::halo,
                                          .axis = axis,
                                          .option = width,
                                          .periodic = options.periodic ? 1 : 0,
                                          .free_axes = detail::axis_bit(axis)},
                                         block);
  if (width < 0 || width > shortest / 3) {
    detail::fail<shape_error>("mpi::exchange_halo",
                              {"a rank with ", shortest, " layers cannot hold two halos of width ",
                               width, " and as many layers of its own"});
  }

  const auto neighbour = [&](int rank) {
    const int wrapped = (rank + ranks.size()) % ranks.size();
    return wrapped == rank || options.periodic ? wrapped : MPI_PROC_NULL;
  };
  const auto layers = [&](index_t first) { return block.part(axis, first, width); };
  const int before = neighbour(ranks.rank() - 1);
  const int after = neighbour(ranks.rank() + 1);
  const index_t length = x.extent(axis);
  detail::trade_blocks(ranks, layers(length - 2 * width), after, layers(0), before);
  detail::trade_blocks(ranks, layers(width), before, layers(length - width), after);
}

}  // namespace mpi
}  // namespace weft

#pragma pop_macro("max")
#pragma pop_macro("min")
