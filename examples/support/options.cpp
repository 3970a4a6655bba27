#include "options.hpp"

#include <cstdlib>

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
  CLI::App app("Answers a question with SmolLM2.");
  app.add_option("question", question)->required();
  app.add_option("--model", folder, "A folder with the model's files")->required();
  app.add_option("--bits", bits, "Of each weight")->check(CLI::IsMember({8, 16}));
  app.add_option("--tokens", most_tokens, "The most in the answer")->check(CLI::PositiveNumber);
  parse(app, argc, argv);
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
