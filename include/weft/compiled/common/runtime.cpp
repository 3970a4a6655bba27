// Threads, memory pools and cache sizes.
#include <weft/runtime/buffer_pool.inl.hpp>
#include <weft/runtime/caches.inl.hpp>
#include <weft/runtime/memory_pool.inl.hpp>
#include <weft/runtime/thread_pool.inl.hpp>
