#pragma once

#include <cstdio>
#include <cstdlib>

#include <weft/runtime/caches.hpp>
#include <weft/runtime/fork_handlers.hpp>

#if defined(__APPLE__)
#include <sys/sysctl.h>
#elif defined(__linux__)
#include <unistd.h>
#endif

namespace weft::detail {

#if defined(__APPLE__)

WEFT_COLD inline cache_sizes query_caches() {
  const auto read = [](const char* name) {
    index_t bytes = 0;
    std::size_t length = sizeof bytes;
    return sysctlbyname(name, &bytes, &length, nullptr, 0) == 0 ? bytes : 0;
  };
  const index_t sharers = greater(1, read("hw.perflevel0.cpusperl2"));
  const index_t l2 = greater(read("hw.perflevel0.l2cachesize"), read("hw.l2cachesize"));
  return {read("hw.l1dcachesize"), l2 / sharers, greater(read("hw.l3cachesize"), l2)};
}

#elif defined(__linux__)

/// One line of the kernel's description of a cache, such as "Data" or "32K"; empty if it has none.
WEFT_COLD inline list<char, 32> cache_property(int cache, const char* name) {
  list<char, 32> line{};
  char path[80];
  (void)std::snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu0/cache/index%d/%s", cache,
                      name);
  if (std::FILE* file = std::fopen(path, "re")) {
    if (std::fgets(line.items, sizeof line.items, file) == nullptr) line[0] = '\0';
    (void)std::fclose(file);
  }
  return line;
}

WEFT_COLD inline cache_sizes query_caches() {
  cache_sizes found;
#if defined(_SC_LEVEL1_DCACHE_SIZE)
  found = {sysconf(_SC_LEVEL1_DCACHE_SIZE), sysconf(_SC_LEVEL2_CACHE_SIZE),
           sysconf(_SC_LEVEL3_CACHE_SIZE)};
#endif
  // The kernel knows better: glibc reports nothing on Arm, and on AMD the level 3 of the whole
  // socket, of which a core can use only a part.
  for (int cache = 0; cache < 8; ++cache) {
    const char level = cache_property(cache, "level")[0];
    if (level == '\0') break;
    const index_t bytes = 1024 * std::strtoll(cache_property(cache, "size").items, nullptr, 10);
    if (bytes <= 0 || cache_property(cache, "type")[0] == 'I') continue;
    if (level == '1') found.l1 = bytes;
    if (level == '2') found.l2 = bytes;
    if (level == '3') found.l3 = bytes;
  }
  return found;
}

#else

inline cache_sizes query_caches() { return {}; }

#endif

inline cache_sizes find_caches() { return made_plausible(query_caches()); }

WEFT_ENGINE_INLINE const cache_sizes& caches() { return made_once<find_caches>(); }

}  // namespace weft::detail
