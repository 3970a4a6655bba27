#pragma once

#include <cstdio>
#include <initializer_list>
#include <string>

#include <weft/base/errors.hpp>

namespace weft::detail {

WEFT_COLD inline void append_number(std::string& out, const char* format, long long number) {
  char digits[32];
  if (std::snprintf(digits, sizeof digits, format, number) > 0) out += digits;
}

WEFT_COLD WEFT_ENGINE_INLINE void phrase::append_to(std::string& out) const {
  switch (kind_) {
    case kind::text:
      out.append(static_cast<const char*>(data_), static_cast<std::size_t>(number_));
      break;
    case kind::integer: append_number(out, "%lld", number_); break;
    case kind::natural: append_number(out, "%llu", number_); break;
    case kind::shape:
      out += "[";
      for (index_t axis = 0; axis < number_; ++axis) {
        append_number(out, axis == 0 ? "%lld" : ", %lld", static_cast<const index_t*>(data_)[axis]);
      }
      out += "]";
  }
}

WEFT_COLD WEFT_ENGINE_INLINE void append(std::string& out, std::initializer_list<phrase> parts) {
  for (const phrase& part : parts) part.append_to(out);
}

WEFT_COLD WEFT_ENGINE_INLINE std::string join(std::initializer_list<phrase> parts) {
  std::string out;
  append(out, parts);
  return out;
}

}  // namespace weft::detail
