// Before any data moves, the ranks compare their calls. So they all go on, or they all throw.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <new>
#include <string>
#include <vector>

#include <weft/interop/mpi/block.hpp>
#include <weft/interop/mpi/communicator.hpp>
#include <weft/tensor/tensor.hpp>

namespace weft::detail {

enum class collective : index_t { broadcast, scatter, gather, all_gather, all_reduce, halo };

constexpr std::string_view collective_name(collective operation) {
  constexpr const char* names[] = {"mpi::broadcast",  "mpi::scatter",    "mpi::gather",
                                   "mpi::all_gather", "mpi::all_reduce", "mpi::exchange_halo"};
  return names[static_cast<int>(operation)];
}

/// One rank's call. It is sent as an array of `index_t`.
struct collective_call {
  collective operation;
  index_t type = 0;
  index_t rank = 0;
  index_t axis = 0;
  index_t root = 0;
  /// The kind of reduction, or the halo's width.
  index_t option = 0;
  index_t periodic = 0;
  /// The `axis_set` along which ranks may differ.
  index_t free_axes = 0;
  per_axis shape{};

  static constexpr int words = 8 + max_rank;

  std::array<index_t, words> compared() const {
    collective_call masked = *this;
    for (int i = 0; i < max_rank; ++i) {
      if (contains(static_cast<axis_set>(free_axes), i)) masked.shape[i] = 0;
    }
    return std::bit_cast<std::array<index_t, words>>(masked);
  }
};

/// Says how rank 0's call differs from that of rank `who`.
[[noreturn]] WEFT_COLD inline void fail_disagreement(const collective_call& first,
                                                     const collective_call& other, int who) {
  const auto refuse = [&](const char* verb, phrase a, phrase b) {
    return join({"rank 0 ", verb, " ", a, ", but rank ", who, " ", verb, " ", b});
  };
  const auto type_name = [](index_t type) { return name_of(static_cast<dtype>(type)); };
  std::string problem;
  if (first.operation != other.operation) {
    problem = refuse("calls", collective_name(first.operation), collective_name(other.operation));
  } else if (first.type != other.type) {
    problem = refuse("has", type_name(first.type), type_name(other.type));
  } else if (first.root != other.root) {
    problem = refuse("names root", first.root, other.root);
  } else if (first.axis != other.axis) {
    problem = refuse("names axis", first.axis, other.axis);
  } else if (first.option != other.option || first.periodic != other.periodic) {
    problem = join({"ranks 0 and ", who, " give different options"});
  } else {
    problem = refuse("has", {first.shape.begin(), static_cast<int>(first.rank)},
                     {other.shape.begin(), static_cast<int>(other.rank)});
  }
  fail<shape_error>(collective_name(first.operation), {problem});
}

/// Checks that every rank makes `call` on a block like `x`, with one small all-reduce. Returns the
/// least size that any has along the call's axis.
inline index_t agree(const mpi::communicator& ranks, collective_call call, const message_block& x) {
  call.type = static_cast<index_t>(x.type());
  call.rank = x.rank();
  call.shape = x.shape();

  // The least of each word and of its complement give both extremes.
  constexpr std::size_t words = collective_call::words;
  const auto mine = call.compared();
  index_t least[2 * words + 1];
  for (std::size_t i = 0; i != words; ++i) {
    least[i] = mine[i];
    least[words + i] = ~mine[i];
  }
  least[2 * words] = call.shape[call.axis];
  check_mpi(
      MPI_Allreduce(MPI_IN_PLACE, least, 2 * words + 1, MPI_INT64_T, MPI_MIN, ranks.handle()));

  bool same = true;
  for (std::size_t i = 0; i != words; ++i) same &= least[i] == ~least[words + i];
  if (!same) {
    std::vector<collective_call> calls(static_cast<std::size_t>(ranks.size()));
    check_mpi(
        MPI_Allgather(&call, words, MPI_INT64_T, calls.data(), words, MPI_INT64_T, ranks.handle()));
    std::size_t who = 1;
    while (calls[who].compared() == calls[0].compared()) ++who;
    fail_disagreement(calls[0], calls[who], static_cast<int>(who));
  }
  if (call.root < 0 || call.root >= ranks.size()) {
    fail<index_error>(collective_name(call.operation),
                      {"root ", call.root, " is out of range for ", ranks.size(), " ranks"});
  }
  return least[2 * words];
}

/// A new tensor on each rank, or `std::bad_alloc` on all of them.
template <class T, std::size_t Rank>
tensor<T, Rank> allocate_together(const mpi::communicator& ranks, collective operation,
                                  const per_axis& sizes) {
  shape_t<Rank> shape{};
  for (std::size_t axis = 0; axis != Rank; ++axis) shape[axis] = sizes.begin()[axis];
  tensor<T, Rank> result;
  int failed = 0;
#if defined(__cpp_exceptions) || defined(_CPPUNWIND)
  try {
    result = tensor<T, Rank>({collective_name(operation)}, shape);
  } catch (const std::exception&) {
    failed = 1;
  }
#else
  result = tensor<T, Rank>({collective_name(operation)}, shape);
#endif
  check_mpi(MPI_Allreduce(MPI_IN_PLACE, &failed, 1, MPI_INT, MPI_MAX, ranks.handle()));
  if (failed != 0) detail::raise(std::bad_alloc());
  return result;
}

}  // namespace weft::detail
