// weft's side of each job, without weft's headers.
#pragma once

#include "../work.hpp"

namespace bench {

entry weft_chain(const job& j);
entry weft_reduction(const job& j);
entry weft_product(const job& j);
entry weft_fixed(const job& j);
entry weft_network(const job& j);
entry weft_training(const job& j);

/// Every kind of kernel, doing `scale` times its usual work.
entries weft_scaled(index scale);
/// What one run takes from the pool and gives back.
index weft_extra_bytes(const entry& e);

int weft_threads();
void set_weft_threads(int threads);

/// Sets weft's thread count, and chooses among the functions above.
entry weft_entry(const job& j);

}  // namespace bench
