// The command lines of the model examples. Each function exits after `--help` or a mistake.
#pragma once

#include <cstdint>
#include <string>

struct chat_options {
  std::string question;
  std::string folder;
  int bits = 16;
  int most_tokens = 256;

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
