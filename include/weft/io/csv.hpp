// Tables of numbers as text. docs/files.md says which forms load.
#pragma once

// <windows.h> leaves these as macros.
#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max

#include <algorithm>
#include <filesystem>
#include <string>
#include <vector>

#include <weft/core.hpp>
#include <weft/io/csv/table.hpp>
#include <weft/io/csv/writer.hpp>

namespace weft {
inline namespace WEFT_ISA {

/// A row for each row of numbers. What cannot be read, or could be read in two ways, is an
/// `io_error` with its line and column.
template <element T>
tensor<T, 2> load_csv(const std::filesystem::path& path, const csv_options& options = {}) {
  static_assert(std::is_arithmetic_v<T> || detail::half_element<T>,
                "weft::load_csv: the elements must be real");
  if (options.delimiter != 0) detail::csv::check_delimiter("load_csv", options.delimiter);
  if (options.skip_rows < 0)
    detail::fail<shape_error>("load_csv", {".skip_rows cannot be ", options.skip_rows});
  if (options.decimal != 0 && options.decimal != '.' && options.decimal != ',')
    detail::fail<shape_error>("load_csv", {".decimal is '.' or ','"});

  detail::input_file in({"load_csv", path});
  const std::string text = detail::read_text(in, in.left());
  detail::csv::table_reader table(in.name, text, options);
  const bool doubts_points =
      table.delimiter() == ';' ||
      (std::is_integral_v<T> && (table.delimiter() != ',' || table.width() == 1));
  detail::csv::number_reader numbers(in.name, options.decimal, doubts_points);
  std::vector<T> values;
  table.for_each_field([&](const detail::csv::field& f) { values.push_back(numbers.read<T>(f)); });
  numbers.check_mark();

  const index_t rows = static_cast<index_t>(values.size()) / detail::greater(table.width(), 1);
  auto result = detail::unset<T, 2>("load_csv", {rows, table.width()});
  std::copy(values.begin(), values.end(), result.data());
  return result;
}

/// Replaces the file atomically. A vector is one column.
template <expression X>
void save_csv(const std::filesystem::path& path, const X& x, const save_csv_options& options = {}) {
  using T = detail::element_t<X>;
  static_assert(!detail::on_device<X>, "weft: a device tensor is saved through to_host");
  static_assert(X::rank == 1 || X::rank == 2,
                "weft::save_csv: it takes a vector or a matrix; reshape first");
  static_assert(std::is_arithmetic_v<T> || detail::half_element<T>,
                "weft::save_csv: the elements must be real");
  if constexpr (!tensor_like<X>) {
    weft::save_csv(path, weft::eval(detail::without_gradient(x)), options);
  } else {
    if (!x.is_contiguous()) return weft::save_csv(path, weft::eval(x), options);
    detail::csv::check_delimiter("save_csv", options.delimiter);
    const index_t columns = X::rank == 2 ? x.extent(1) : 1;
    const std::string header = detail::csv::header_line(options, columns);
    detail::replacement_file out({"save_csv", path});
    out.write(header.data(), static_cast<index_t>(header.size()));
    detail::csv::write_rows<T>(out, x.data(), x.extent(0), columns, options.delimiter);
    out.commit();
  }
}

}  // namespace WEFT_ISA

WEFT_OTHERWISE(load_csv, "give the element type as in load_csv<float>(path)");
WEFT_OTHERWISE(save_csv, "the path comes first: save_csv(path, x)");

}  // namespace weft

#pragma pop_macro("max")
#pragma pop_macro("min")
