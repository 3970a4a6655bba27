// Answers a question with SmolLM2, or with another model of the Llama family.
//
//   ./run example chat "What is the capital of France?" [--bits 4 | --model FILE.gguf]
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <iostream>

#include "models/llama.hpp"
#include "models/sampler.hpp"
#include "models/settings/conversation.hpp"
#include "support/options.hpp"
#include "support/tokenizer.hpp"

using namespace weft;

namespace {

double seconds_now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

template <class Weights>
void answer(const chat_options& options) {
  const std::filesystem::path path = options.model;
  const tokenizer words(models::is_gguf(path) ? path : path / "tokenizer.json");
  const models::conversation form(path);
  std::vector<std::int32_t> ends = form.closing_tokens;
  if (!form.end_of_turn.empty()) ends.push_back(words.id_of(form.end_of_turn));
  const std::vector<std::int32_t> prompt = words.encode(
      std::string(form.before_question) + options.question + std::string(form.after_question));
  if (prompt.empty()) throw std::runtime_error("the question is empty");
  models::llama<Weights> model(path, std::ssize(prompt) + options.most_tokens,
                               {.bits = options.bits});
  models::sampler choose(options.temperature, options.top_p, options.seed);

  const double start = seconds_now();
  std::int32_t token = choose(model.next_logits(view(prompt)));
  const double prompted = seconds_now();
  int count = 0;
  for (; count < options.most_tokens && std::count(ends.begin(), ends.end(), token) == 0; ++count) {
    std::cout << words.decode(token) << std::flush;
    token = choose(model.next_logits(view(&token, 1)));
  }
  std::cout << std::endl;
  std::fprintf(stderr, "[prompt: %zu tokens, %.0f tokens/s; answer: %d tokens, %.1f tokens/s]\n",
               prompt.size(), static_cast<double>(prompt.size()) / (prompted - start), count,
               count / (seconds_now() - prompted));
}

}  // namespace

int main(int argc, char** argv) try {
  const chat_options options(argc, argv);
  const bool is_gguf = models::is_gguf(options.model);
  if (is_gguf && options.has_bits)
    throw std::runtime_error("a GGUF file keeps its own bits; --bits is for a folder");
  (is_gguf || options.bits < 16 ? answer<quantized> : answer<packed<bf16, 2>>)(options);
} catch (const std::exception& error) {
  std::cerr << "chat: " << error.what() << '\n';
  return 1;
}
