// Tensors in a device's memory, and the device that makes them.
#pragma once

// <windows.h> leaves these as macros.
#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max

// In this order for the reason that core.hpp gives.
// clang-format off
#include <weft/gpu/tensor/device_tensor.hpp>
#include <weft/gpu/tensor/evaluation.hpp>
#include <weft/gpu/tensor/device.hpp>
// clang-format on

#pragma pop_macro("max")
#pragma pop_macro("min")
