// Times one model for side_by_side.py: once for each line of input, so that it can take turns with
// its peers. It prints the seconds of each phase.
//
//   time_model llama16|llama8|llama4 MODEL PROMPT.npy TOKENS
//   time_model resnet|bert FOLDER INPUT.npy OUTPUT.npy
#include <chrono>
#include <iostream>
#include <string>

#include "../../examples/models/bert.hpp"
#include "../../examples/models/llama.hpp"
#include "../../examples/models/resnet.hpp"

using namespace weft;

namespace {

template <class Work>
double seconds_of(Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

template <class Weights>
void time_llama(const char* path, const char* input, int tokens, int bits) {
  const auto prompt = load_npy<std::int32_t, 1>(input);
  models::llama<Weights> model(path, prompt.size() + tokens, {.bits = bits});
  for (std::string line; std::getline(std::cin, line); model.forget()) {
    std::int32_t token = 0;
    const double reading = seconds_of([&] { token = model.predict(prompt); });
    const double writing = seconds_of([&] {
      for (int i = 0; i < tokens; ++i) token = model.predict(view(&token, 1));
    });
    std::cout << reading << ' ' << writing << std::endl;
  }
}

template <class Forward>
void time_forward(const char* output, Forward forward) {
  save_npy(output, forward());
  for (std::string line; std::getline(std::cin, line);)
    std::cout << seconds_of(forward) << std::endl;
}

}  // namespace

int main(int argc, char** argv) {
  const std::string command = argc == 5 ? argv[1] : "";
  if (command == "llama16") {
    time_llama<packed<bf16, 2>>(argv[2], argv[3], std::stoi(argv[4]), 16);
  } else if (command == "llama8" || command == "llama4") {
    time_llama<quantized>(argv[2], argv[3], std::stoi(argv[4]), command.back() - '0');
  } else if (command == "resnet") {
    const models::resnet model(argv[2]);
    const auto images = load_npy<float, 4>(argv[3]);
    time_forward(argv[4], [&] { return model.logits(images); });
  } else if (command == "bert") {
    const models::bert model(argv[2]);
    const auto tokens = load_npy<std::int32_t, 2>(argv[3]);
    time_forward(argv[4], [&] { return model.embed(tokens); });
  } else {
    std::cerr << "usage: time_model MODEL FOLDER INPUT OUTPUT\n";
    return 2;
  }
}
