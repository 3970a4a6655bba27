// How this program was built. CMake writes the definition.
#pragma once

#include <string>

namespace bench {

struct build_facts {
  std::string source_dir;
  std::string module_dir;
  std::string isa;
  std::string compiler;
  std::string compiler_name;
  std::string flags;
  std::string weft_includes;
  std::string eigen_includes;  ///< Empty if Eigen is missing.
  /// The sources of release 0.1. Empty without its commit, or without the libraries of `chat`.
  std::string release_dir;
};

extern const build_facts build;

}  // namespace bench
