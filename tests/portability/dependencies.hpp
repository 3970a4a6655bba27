// Other people's headers, which need not cope with what these tests do, and so come first.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <charconv>
#include <chrono>
#include <cmath>
#include <deque>
#include <filesystem>
#include <fstream>
#include <functional>
#include <map>
#include <memory_resource>
#include <mutex>
#include <numbers>
#include <optional>
#include <set>
#include <span>
#include <sstream>
#include <thread>
#include <vector>

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>
#include <xsimd/xsimd.hpp>

#if defined(USES_EIGEN)
#include <Eigen/Core>
#endif
#if defined(USES_SAFETENSORS)
#include <nlohmann/json.hpp>
#endif
