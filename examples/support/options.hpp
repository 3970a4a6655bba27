// The command lines of the model examples. Each function exits after `--help` or a mistake.
#pragma once

#include <cstdint>
#include <string>

struct chat_options {
  std::string question;
  std::string model;
  int bits = 16;
  bool has_bits = false;
  int most_tokens = 256;
  double temperature = 0;
  double top_p = 1;
  std::uint64_t seed = 0;

  chat_options(int argc, char** argv);
};

struct classify_options {
  std::string picture;
  std::string folder;
  std::string labels;

  classify_options(int argc, char** argv);
};

struct search_options {
  std::string file;
  std::string query;
  std::string folder;
  std::int64_t count = 5;

  search_options(int argc, char** argv);
};
