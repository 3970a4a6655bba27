// The program around the generated cases: `PROGRAM [TRIALS [DUMP_FOLDER]]`.
#pragma once

#include <cstdio>
#include <span>
#include <string>

#include "differential/far_from_zero.hpp"
#include "differential/trial.hpp"
#include "support/tiny_tuning.hpp"

namespace differential {

/// Runs `count` trials, and tells the first failure. Every other one has tiny tiles, slabs and
/// tasks.
inline bool passes(const generated_case& tested, int count, const std::string& dump) {
  int done = 0;
  for (unsigned seed = 0; done < count; ++seed) {
    trial t(seed, dump.empty() ? dump : dump + std::to_string(done) + "-");
    const testing::tiny_tuning shrunk(seed % 2 == 1);
    try {
      tested.run(t);
      ++done;
    } catch (const too_large&) {
      continue;
    } catch (const std::exception& error) {
      std::printf("FAILED %s\n  trial %u: %s\n  n =", tested.text, seed, error.what());
      for (const index_t number : t.n) std::printf(" %d", static_cast<int>(number));
      std::printf("\n");
      return false;
    }
  }
  return true;
}

inline int run(std::span<const generated_case> cases, int argc, char** argv) {
  const int count = argc > 1 ? std::stoi(argv[1]) : 100;
  int failed = 0;
  for (std::size_t i = 0; i < cases.size(); ++i) {
    const std::string dump = argc > 2 ? argv[2] + ("/" + std::to_string(i)) + "-" : "";
    failed += passes(cases[i], count, dump) ? 0 : 1;
  }
  std::printf("%zu expressions, %d trials each, %d failed\n", cases.size(), count, failed);
  return failed == 0 ? 0 : 1;
}

}  // namespace differential
