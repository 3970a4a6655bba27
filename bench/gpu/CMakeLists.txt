# weft_bench_gpu. NVRTC, ptxas, Vulkan and a GPU are each used where they are present.
if(NOT UNIX)
  return()
endif()
find_program(WEFT_PTXAS ptxas PATHS ENV CUDA_PATH /usr/local/cuda PATH_SUFFIXES bin)
find_library(WEFT_NVRTC nvrtc PATHS ENV CUDA_PATH /usr/local/cuda PATH_SUFFIXES lib64 lib)
weft_find_component(vulkan)
weft_find_component(cuda)

add_executable(weft_bench_gpu main.cpp)
target_link_libraries(weft_bench_gpu PRIVATE weft::cuda $<TARGET_NAME_IF_EXISTS:weft::vulkan>)
target_compile_options(weft_bench_gpu PRIVATE ${weft_warnings})
if(WEFT_PTXAS AND WEFT_NVRTC)
  target_compile_definitions(weft_bench_gpu PRIVATE
    WEFT_PTXAS="${WEFT_PTXAS}" WEFT_NVRTC="${WEFT_NVRTC}")
endif()
