// `if_cpu_has LEVEL PROGRAM [ARGS]` runs PROGRAM, or tells ctest to skip it. The program cannot
// decide that itself, since its static initialisers may already use LEVEL's instructions.
#include <unistd.h>

#include <cstdio>

#include <weft/simd/dispatch/cpu_features.hpp>

int main(int argc, char** argv) {
  using namespace weft::detail;
  if (argc < 3) return 2;
  if (name_of(capped(cpu_isa(), argv[1])) != argv[1]) {
    std::printf("skipped: this CPU has no %s\n", argv[1]);
    return 77;
  }
  execv(argv[2], argv + 2);
  std::perror(argv[2]);
  return 1;
}
