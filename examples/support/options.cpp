#include "options.hpp"

#include <cmath>
#include <cstdlib>
#include <random>

#include <CLI/CLI.hpp>

namespace {

void parse(CLI::App& app, int argc, char** argv) {
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    std::exit(app.exit(error));
  }
}

}  // namespace

chat_options::chat_options(int argc, char** argv) {
  CLI::App app("Answers a question with SmolLM2, or with another model of the Llama family.");
  app.add_option("question", question)->required();
  app.add_option("--model", model, "A GGUF file, or a folder with the model's files")->required();
  app.add_option("--bits", bits, "Of each weight of a folder's model")
      ->check(CLI::IsMember({4, 8, 16}));
  app.add_option("--tokens", most_tokens, "The most in the answer")->check(CLI::PositiveNumber);
  app.add_option("--temperature", temperature,
                 "0 takes the likeliest token; the default with --top-p is 1");
  app.add_option("--top-p", top_p,
                 "Draw from the likeliest tokens that add up to this probability");
  app.add_option("--seed", seed, "Repeats an answer; by default each run has another");
  app.callback([&] {
    if (!std::isfinite(temperature) || temperature < 0)
      throw CLI::ValidationError("--temperature", "must be a number from 0 up");
    if (!(top_p > 0 && top_p <= 1))
      throw CLI::ValidationError("--top-p", "must be above 0, and at most 1");
  });
  parse(app, argc, argv);
  has_bits = app.count("--bits") > 0;
  if (app.count("--top-p") > 0 && app.count("--temperature") == 0) temperature = 1;
  if (app.count("--seed") == 0) seed = std::random_device()();
}

classify_options::classify_options(int argc, char** argv) {
  CLI::App app("Prints the five likeliest classes of a picture.");
  app.add_option("picture", picture, "A JPEG or PNG file")->required();
  app.add_option("--model", folder, "A folder with the model's files")->required();
  app.add_option("--labels", labels, "A JSON file whose \"id2label\" names the classes");
  parse(app, argc, argv);
}

search_options::search_options(int argc, char** argv) {
  CLI::App app("Prints the lines of a text file that are nearest in meaning to a query.");
  app.add_option("file", file)->required();
  app.add_option("query", query)->required();
  app.add_option("--model", folder, "A folder with the model's files")->required();
  app.add_option("--lines", count, "How many to print")->check(CLI::PositiveNumber);
  parse(app, argc, argv);
}
