// Joins neighbouring tokens, the best pair first, until no pair can be joined.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <queue>
#include <utility>
#include <vector>

#include "vocabulary.hpp"

namespace tokenizing {

struct merge {
  /// The lowest goes first, and among equals the leftmost.
  double rank;
  std::int32_t result;
};

/// `merge_of(left, right)` gives an optional `merge`. A queue of the possible ones keeps a very
/// long word from taking quadratic time.
template <class MergeOf>
void append_merged(const token_ids& word, MergeOf merge_of, token_ids& out) {
  /// A token in a linked list.
  struct symbol {
    std::int32_t id;
    std::size_t before;
    std::size_t after;
  };
  constexpr std::size_t nowhere = ~std::size_t{0};
  std::vector<symbol> symbols;
  for (const std::int32_t id : word)
    symbols.push_back({id, symbols.size() - 1, symbols.size() + 1});
  const auto merge_at = [&](std::size_t at) -> std::optional<merge> {
    if (at >= symbols.size() || symbols[at].after >= symbols.size()) return std::nullopt;
    return merge_of(symbols[at].id, symbols[symbols[at].after].id);
  };
  using rank_and_place = std::pair<double, std::size_t>;
  std::priority_queue<rank_and_place, std::vector<rank_and_place>, std::greater<>> queue;
  const auto offer = [&](std::size_t at) {
    if (const auto possible = merge_at(at)) queue.emplace(possible->rank, at);
  };
  for (std::size_t at = 0; at < symbols.size(); ++at) offer(at);

  while (!queue.empty()) {
    const auto [rank, at] = queue.top();
    queue.pop();
    const auto still_possible = merge_at(at);
    if (!still_possible || still_possible->rank != rank) continue;
    symbol& left = symbols[at];
    left.id = still_possible->result;
    left.after = std::exchange(symbols[left.after].after, nowhere);
    if (left.after < symbols.size()) symbols[left.after].before = at;
    offer(left.before);
    offer(at);
  }
  for (std::size_t at = 0; at < symbols.size(); at = symbols[at].after)
    out.push_back(symbols[at].id);
}

}  // namespace tokenizing
