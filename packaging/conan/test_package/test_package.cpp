#include <weft/core.hpp>

#if defined(USES_MPI)
#include <weft/interop/mpi.hpp>
#endif

int main() {
#if defined(USES_MPI)
  int is_running = 0;
  if (MPI_Initialized(&is_running) != MPI_SUCCESS) return 1;
#endif
  const weft::tensor<float, 1> x{1, 2, 3};
  const weft::tensor<float, 1> y = x * x + 1;
  return y(2) == 10 ? 0 : 1;
}
