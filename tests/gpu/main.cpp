// `test_gpu MODE [TOOL]` runs one group of tests. It exits with 77 if their device is absent.
// All that needs the GPU headers is in this one unit, so that they are compiled once.
#include "drivers.hpp"
#include "generated_code.hpp"
#include "metal_runner.hpp"

int main(int count, char** arguments) {
  using namespace weft::gpu_test;
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  const std::string mode = count > 1 ? arguments[1] : "";
  const std::string tool = count > 2 ? arguments[2] : "";
  if (mode == "cpu") conform_on_cpu(false);
  if (mode == "codegen") check_codegen();
  if (mode == "spirv-val") check_spirv(tool);
  if (mode == "ptxas") check_ptxas(tool);
  if (mode == "vulkan" || mode == "vulkan-least") check_vulkan(mode != "vulkan");
  if (mode == "cuda") check_cuda();
  if (mode == "cuda-stand-in") check_stand_in(tool);
  if (mode == "inexact-division") check_inexact_division(tool);
  if (mode == "random-vulkan") check_random_cases(open_vulkan(false));
  if (mode == "random-vulkan-least") check_random_cases(open_vulkan(true));
  if (mode == "random-cuda") check_random_cases(open_cuda());
  if (mode == "random-cuda-stand-in") check_random_cases(open_stand_in(tool, 0));
  if (mode == "metal-shim") run_suite(weft::gpu::device(std::make_shared<metal_runner>(tool)));
  std::printf("%d checks, %d failed\n", checks, failures);
  return checks == 0 || failures != 0 ? 1 : 0;
}
