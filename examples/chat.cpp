// Answers a question with SmolLM2, always taking the likeliest token.
//
//   ./run example chat "What is the capital of France?" [--bits 8]
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <iostream>

#include "models/llama.hpp"
#include "support/options.hpp"
#include "support/tokenizer.hpp"

using namespace weft;

namespace {

double seconds_now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

template <class Weights>
void answer(const std::filesystem::path& folder, const std::string& question, int most_tokens) {
  const tokenizer words(folder / "tokenizer.json");
  models::check_chat_template(folder);
  std::vector<std::int32_t> ends = models::closing_tokens(folder);
  ends.push_back(words.id_of("<|im_end|>"));
  const std::vector<std::int32_t> prompt = words.encode(
      "<|im_start|>system\nYou are a helpful assistant.<|im_end|>\n<|im_start|>user\n" + question +
      "<|im_end|>\n<|im_start|>assistant\n");
  models::llama<Weights> model(folder, std::ssize(prompt) + most_tokens);

  const double start = seconds_now();
  std::int32_t token = model.predict(view(prompt));
  const double prompted = seconds_now();
  int count = 0;
  for (; count < most_tokens && std::count(ends.begin(), ends.end(), token) == 0; ++count) {
    std::cout << words.decode(token) << std::flush;
    token = model.predict(view(&token, 1));
  }
  std::cout << std::endl;
  std::fprintf(stderr, "[prompt: %zu tokens, %.0f tokens/s; answer: %d tokens, %.1f tokens/s]\n",
               prompt.size(), static_cast<double>(prompt.size()) / (prompted - start), count,
               count / (seconds_now() - prompted));
}

}  // namespace

int main(int argc, char** argv) try {
  const auto [question, folder, bits, most_tokens] = chat_options(argc, argv);
  (bits == 8 ? answer<quantized> : answer<packed<bf16, 2>>)(folder, question, most_tokens);
} catch (const std::exception& error) {
  std::cerr << "chat: " << error.what() << '\n';
  return 1;
}
