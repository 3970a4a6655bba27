# A toolchain for Debian's cross compiler, whose programs run under qemu-user.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)
# GCC's notes on an ABI change in version 10 would bury the errors in a log.
set(CMAKE_CXX_FLAGS_INIT -Wno-psabi)
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64 -L /usr/aarch64-linux-gnu)
# xsimd is only headers, so the host's package serves.
set(xsimd_ROOT /usr/lib/x86_64-linux-gnu/cmake/xsimd)
