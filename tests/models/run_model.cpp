// Runs a model on the input in a .npy file, for models_agree.py.
//
//   run_model llama16|llama8|llama4|resnet|bert MODEL INPUT OUTPUT
//   run_model decode16|decode8|decode4 MODEL INPUT OUTPUT
#include <atomic>
#include <cstdlib>
#include <fstream>
#include <iostream>

#include "../../examples/models/bert.hpp"
#include "../../examples/models/llama.hpp"
#include "../../examples/models/resnet.hpp"

using namespace weft;

namespace {

std::atomic<long> calls_of_new = 0;

/// Calls of `operator new`, and those of weft's pool to the system.
long system_allocations() {
  return calls_of_new + static_cast<long>(default_memory_pool().stats().upstream_allocations);
}

std::string peak_kibibytes() {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "VmHWM:") continue;
  return status >> word ? word : "0";
}

template <class Weights>
void save_logits(const char* path, const char* input, const char* output, int bits) {
  const auto tokens = load_npy<std::int32_t, 1>(input);
  models::llama<Weights> model(path, tokens.size(), {.bits = bits});
  save_npy(output, model.logits(model.read(tokens)));
}

/// Saves 32 greedy tokens. Prints the allocations after the first two, and the peak memory.
template <class Weights>
void decode(const char* path, const char* input, const char* output, int bits) {
  const auto prompt = load_npy<std::int32_t, 1>(input);
  auto tokens = empty<std::int32_t>(32);
  models::llama<Weights> model(path, prompt.size() + tokens.size(), {.bits = bits});
  tokens(0) = model.predict(prompt);
  long before = 0;
  for (index_t i = 1; i < tokens.size(); ++i) {
    if (i == 2) before = system_allocations();
    tokens(i) = model.predict(slice(tokens, range(i - 1, i)));
  }
  const long allocations = system_allocations() - before;
  std::cout << allocations << ' ' << peak_kibibytes() << '\n';
  save_npy(output, tokens);
}

}  // namespace

WEFT_NOINLINE void* operator new(std::size_t bytes) {
  ++calls_of_new;
  if (void* block = std::malloc(bytes + 1)) return block;
  throw std::bad_alloc();
}
WEFT_NOINLINE void operator delete(void* block) noexcept { std::free(block); }
WEFT_NOINLINE void operator delete(void* block, std::size_t /*bytes*/) noexcept {
  std::free(block);
}

int main(int argc, char** argv) {
  const std::string command = argc == 5 ? argv[1] : "";
  if (command == "llama16") {
    save_logits<packed<bf16, 2>>(argv[2], argv[3], argv[4], 16);
  } else if (command == "llama8" || command == "llama4") {
    save_logits<quantized>(argv[2], argv[3], argv[4], command.back() - '0');
  } else if (command == "decode16") {
    decode<packed<bf16, 2>>(argv[2], argv[3], argv[4], 16);
  } else if (command == "decode8" || command == "decode4") {
    decode<quantized>(argv[2], argv[3], argv[4], command.back() - '0');
  } else if (command == "resnet") {
    save_npy(argv[4], models::resnet(argv[2]).logits(load_npy<float, 4>(argv[3])));
  } else if (command == "bert") {
    save_npy(argv[4], models::bert(argv[2]).embed(load_npy<std::int32_t, 2>(argv[3])));
  } else {
    std::cerr << "usage: run_model COMMAND MODEL INPUT OUTPUT\n";
    return 2;
  }
}
