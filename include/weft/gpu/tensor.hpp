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

#include <weft/nn/attention.hpp>
#include <weft/nn/conv2d.hpp>
#include <weft/nn/pooling.hpp>
#include <weft/nn/rope.hpp>

#pragma pop_macro("max")
#pragma pop_macro("min")
