// Finds the lines of a text file that mean what a query means, with all-MiniLM-L6-v2.
//
//   ./run example search README.md "how fast is it?"
#include <algorithm>
#include <cstdio>
#include <iostream>

#include "models/bert.hpp"
#include "support/options.hpp"
#include "support/text.hpp"
#include "support/tokenizer.hpp"

using namespace weft;
using sentence = std::vector<std::int32_t>;

namespace {

constexpr index_t batch_size = 16;

/// A text that is longer than the model reads keeps its beginning, and the closing token.
sentence encoded(const tokenizer& words, const std::string& text, index_t most_tokens) {
  sentence tokens = words.encode(text);
  if (std::ssize(tokens) > most_tokens)
    tokens.erase(tokens.begin() + most_tokens - 1, tokens.end() - 1);
  return tokens;
}

tensor<std::int32_t, 2> padded(const std::vector<sentence>& all_lines,
                               const tensor_view<const index_t, 1>& chosen, index_t length) {
  auto tokens = full<std::int32_t>(models::bert::padding, chosen.size(), length);
  for (index_t row = 0; row < chosen.size(); ++row) {
    const sentence& line = all_lines.at(static_cast<std::size_t>(chosen(row)));
    std::copy(line.begin(), line.end(), &tokens(row, 0));
  }
  return tokens;
}

/// The product of each line's vector with the query's: for most models, the cosine of their angle.
tensor<float, 1> similarities(const models::bert& model, const std::vector<sentence>& lines,
                              const sentence& query) {
  const auto wanted = slice(model.embed(unsqueeze<0>(view(query))), 0);
  auto lengths = empty<index_t>(lines.size());
  std::transform(lines.begin(), lines.end(), lengths.begin(),
                 [](const sentence& line) { return std::ssize(line); });
  // Lines of like length share a batch, so that little of it is padding.
  const tensor<index_t, 1> order = argsort<0>(lengths);
  auto scores = empty<float>(lines.size());
  for (index_t first = 0; first < order.size(); first += batch_size) {
    const auto batch = slice(order, range(first, first + batch_size));
    const auto tokens = padded(lines, batch, lengths(batch(batch.size() - 1)));
    index_copy<0>(scores, batch, matmul(model.embed(tokens), wanted));
  }
  return scores;
}

}  // namespace

int main(int argc, char** argv) try {
  const auto [file, query, folder, count] = search_options(argc, argv);

  const std::vector<text_line> lines = read_lines(file);
  if (lines.empty()) throw std::runtime_error("'" + file + "' has no text");
  const tokenizer words(std::filesystem::path(folder) / "tokenizer.json");
  const models::bert model(folder);
  if (!exists(std::filesystem::path(folder) / "modules.json"))
    std::cerr
        << "search: there is no modules.json, so the model is taken to be like all-MiniLM-L6-v2\n";
  const models::sentence_settings& as = model.sentences();
  std::vector<sentence> sentences;
  sentences.reserve(lines.size());
  for (const text_line& line : lines)
    sentences.push_back(encoded(words, as.document_prompt + line.text, as.most_tokens));

  const auto scores =
      similarities(model, sentences, encoded(words, as.query_prompt + query, as.most_tokens));
  const auto [best, where] = top_k<0>(scores, std::min(count, scores.size()));
  for (index_t i = 0; i < best.size(); ++i) {
    const text_line& line = lines.at(static_cast<std::size_t>(where(i)));
    std::printf("%6.3f  %zu: %s\n", best(i), line.number, line.text.c_str());
  }
} catch (const std::exception& error) {
  std::cerr << "search: " << error.what() << '\n';
  return 1;
}
