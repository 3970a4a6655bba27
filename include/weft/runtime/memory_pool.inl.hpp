#pragma once

#include <weft/runtime/fork_handlers.hpp>
#include <weft/runtime/memory_pool.hpp>

namespace weft {

WEFT_ENGINE_INLINE memory_pool& default_memory_pool() {
  return detail::made_once<detail::make_default<memory_pool>>();
}

}  // namespace weft
