// All that a tokeniser's file says, whatever its format.
#pragma once

#include <stdexcept>
#include <string>
#include <variant>
#include <vector>

#include "byte_pairs.hpp"
#include "scored_pieces.hpp"
#include "vocabulary.hpp"
#include "word_pieces.hpp"

namespace tokenizing {

struct description {
  vocabulary tokens;
  std::vector<std::string> added;  ///< Tokens that are recognised in the raw text.
  std::variant<word_pieces, byte_pairs, scored_pieces> model;
  token_ids before;  ///< What every encoding starts with.
  token_ids after;
};

inline void require(bool is_supported, const std::string& what) {
  if (!is_supported) throw std::runtime_error(what + " is not supported");
}

}  // namespace tokenizing
