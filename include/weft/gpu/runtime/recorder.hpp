// The device behind `explain`, the code generators and `weft_embed_kernels`.
#pragma once

#include <cstring>
#include <string>

#include <weft/gpu/runtime/backend.hpp>

namespace weft::detail::accel {

/// Generates kernels and runs none.
class recorder final : public backend {
 public:
  /// If `library` is given, large products go wherever that device would send them.
  explicit recorder(const gpu::target& on, backend* library = nullptr) : library_(library) {
    name = "the recorder";
    target = on;
    keeps_kernels = true;
  }

  void write(handle /*to*/, const void* /*from*/, index_t /*bytes*/) override {}
  void read(handle /*from*/, void* to, index_t bytes) override {
    std::memset(to, 0, static_cast<std::size_t>(bytes));
  }
  void launch(handle code, const sequence<handle>& /*buffers*/,
              const sequence<std::int32_t>& /*words*/, index_t groups) override {
    const kernel& k = kept[static_cast<int>(code) - 1];
    append(launches, {"  ", k.name, ": ", groups, " x ", k.threads, " threads\n"});
  }
  bool has_library_product() override {
    return library_ != nullptr && library_->has_library_product();
  }
  void multiply(const library_product& p) override {
    append(launches, {"  library product: ", p.batches, " of ", p.m, " x ", p.k, " x ", p.n, "\n"});
  }

  /// A line for each.
  std::string launches;

 private:
  handle allocate(index_t /*bytes*/) override { return 1; }
  void release(handle /*buffer*/) override {}
  handle compile(const kernel& /*k*/, const gpu::embedded_kernel* /*ready*/) override {
    return kept.size() + 1;
  }

  backend* library_;
};

}  // namespace weft::detail::accel
