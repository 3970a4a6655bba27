// Loads the modules that hold the other libraries.
#pragma once

#include <string>
#include <vector>

#include "../work.hpp"

namespace bench {

/// Sets the variables that libraries read as they load. Call it before anything else.
void set_environment();

struct peer_set {
  std::vector<const peer*> loaded;
  const peer* by_hand = nullptr;
  std::string description;  ///< Their versions, and the names of those that are missing.
};

peer_set load_peers();

/// Null if the module was not built. Throws if it was, and does not load.
const peer* load_module(const std::string& file);

}  // namespace bench
