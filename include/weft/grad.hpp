// Variables and their gradients, with all of <weft/weft.hpp>.
#pragma once

// <windows.h> leaves these as macros.
#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max

// clang-format off
#include <weft/weft.hpp>
#include <weft/grad/variable.hpp>
#include <weft/grad/recording.hpp>
#include <weft/grad/backward.hpp>
// clang-format on

#include <weft/grad/adjoints/all.hpp>
#include <weft/grad/check_gradient.hpp>
#include <weft/grad/checkpoint.hpp>

#pragma pop_macro("max")
#pragma pop_macro("min")
