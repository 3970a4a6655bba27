// From here on, a source of the engine compiles each instance that a header names as prebuilt.
#pragma once

#include <weft/base/config.hpp>

#undef WEFT_PREBUILT
#define WEFT_PREBUILT(...) template decltype(__VA_ARGS__) __VA_ARGS__
