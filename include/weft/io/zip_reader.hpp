// Reading the members of a zip archive through libzip, without trusting their sizes.
#pragma once

#include <zip.h>

#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <weft/io/file.hpp>
#include <weft/io/guess_format.hpp>
#include <weft/tensor/shape.hpp>

namespace weft::detail {

struct zip_closer {
  void operator()(zip_t* archive) const { zip_discard(archive); }
  void operator()(zip_file_t* member) const { zip_fclose(member); }
};

using zip_handle = std::unique_ptr<zip_t, zip_closer>;

inline std::string zip_message(int code) {
  zip_error_t error;
  zip_error_init_with_code(&error, code);
  std::string text = zip_error_strerror(&error);
  zip_error_fini(&error);
  return text;
}

struct zip_member {
  std::string name;
  zip_uint64_t index = 0;
  index_t size = 0;
  index_t packed_size = 0;
  int method = ZIP_CM_STORE;

  /// Whether its size is so far beyond its share of the file that it should be seen to be believed.
  bool claims_much() const { return size > 8 * packed_size + (16 << 20); }
};

/// For one thread at a time.
struct zip_reader {
  explicit zip_reader(const file_name& name) {
    input_file in(name);
    index_t room = in.left();
    const std::string head = read_text(in, lesser(room, telling_bytes));
    if (!head.starts_with("PK")) name.refuse({"not a zip archive: it is ", guess_format(head)});
    int code = 0;
    archive.reset(zip_open(utf8_of(name.path).c_str(), ZIP_RDONLY, &code));
    if (!archive) {
      name.refuse({"it is cut off or damaged: ",
                   code == ZIP_ER_NOZIP ? "its list of members is missing" : zip_message(code)});
    }
    const auto count = static_cast<zip_uint64_t>(zip_get_num_entries(archive.get(), 0));
    for (zip_uint64_t i = 0; i < count; ++i) {
      zip_stat_t about;
      if (zip_stat_index(archive.get(), i, 0, &about) != 0)
        name.refuse({"it is damaged: ", zip_strerror(archive.get())});
      members.push_back(
          {about.name, i, to_index(about.size), to_index(about.comp_size), about.comp_method});
      if (members.back().packed_size > room)
        name.refuse({"its members overlap, or claim more bytes than the file holds"});
      room -= members.back().packed_size;
    }
  }

  zip_handle archive;
  std::vector<zip_member> members;
};

/// One member of an archive.
class zip_input final : public input {
 public:
  zip_input(file_name given, const zip_reader& zip, const zip_member& member)
      : input(std::move(given)), left_(member.size) {
    if (member.method != ZIP_CM_STORE && member.method != ZIP_CM_DEFLATE)
      name.refuse({"it is neither stored nor deflated, but uses zip method ", member.method});
    // At its best, deflate spends 2 bits on 258 bytes.
    if (member.size > member.packed_size * (member.method == ZIP_CM_STORE ? 1 : 1032)) {
      name.refuse({"it claims ", member.size, " bytes, which its ", member.packed_size,
                   " bytes in the file cannot hold"});
    }
    file_.reset(zip_fopen_index(zip.archive.get(), member.index, 0));
    if (!file_) name.refuse({"cannot open it: ", zip_strerror(zip.archive.get())});
  }

  index_t left() const override { return left_; }

  void read(void* to, index_t bytes) override {
    if (bytes > left_) name.refuse({"it is cut off"});
    for (index_t done = 0; done < bytes;) {
      const index_t some = read_some(static_cast<char*>(to) + done, bytes - done);
      if (some == 0) name.refuse({"it is cut off"});
      done += some;
    }
    left_ -= bytes;
  }

  /// Reads past the end, which is when libzip compares the checksum.
  void finish() {
    char rest[1 << 14];
    while (left_ > 0) read(rest, lesser(left_, sizeof rest));
    if (read_some(rest, 1) != 0) name.refuse({"it is damaged: it holds more than it claims"});
  }

 private:
  index_t read_some(char* to, index_t bytes) {
    const index_t some =
        zip_fread(file_.get(), to, static_cast<zip_uint64_t>(lesser(bytes, 1 << 20)));
    if (some < 0) name.refuse({"it is cut off or damaged: ", zip_file_strerror(file_.get())});
    return some;
  }

  std::unique_ptr<zip_file_t, zip_closer> file_;
  index_t left_;
};

}  // namespace weft::detail
