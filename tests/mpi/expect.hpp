// Checks that never leave a rank, which would keep the others waiting.
#pragma once

#include <cstdio>
#include <string>

#include <weft/interop/mpi.hpp>

inline int checks = 0;
inline int failures = 0;

inline void expect(bool holds, const std::string& what) {
  if (!holds) std::printf("FAILED: %s\n", what.c_str());
  ++checks;
  failures += holds ? 0 : 1;
}

/// The exit status.
inline int report(const weft::mpi::communicator& world) {
  std::printf("rank %d of %d: %d of %d checks failed\n", world.rank(), world.size(), failures,
              checks);
  return failures == 0 ? 0 : 1;
}
