// The `.safetensors` format, where its component's library is installed.
#if __has_include(<nlohmann/json.hpp>)
#include <weft/io/safetensors.inl.hpp>
#endif
