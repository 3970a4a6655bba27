// Each way of tiling three axes, of which any may be short, against the reference evaluator.
#include "support/blocks.hpp"

using namespace weft;

TEST_CASE("blocks: a chain of a permutation, a reversal and broadcasts") {
  for_each_block([](const shape<3>& n, layout a, layout b) {
    const auto chain = [](const auto& x, const auto& y, const auto& z) {
      return (flip<2>(x) - permute<1, 2, 0>(y)) * z;
    };
    return agrees_into(b, float_tolerance, chain, sample(1, n, a),
                       sample(2, shape<3>{n[2], n[0], n[1]}, b),
                       sample(3, shape<3>{n[1] % 2 == 0 ? n[0] : 1, n[0] % 2 == 0 ? n[1] : 1,
                                          n[0] % 3 == 0 ? n[2] : 1}));
  });
}

TEST_CASE("blocks: parts that are joined, padded and rolled, in a chain and in a sum") {
  for_each_block([](const shape<3>& n, layout a, layout b) {
    const auto chain = [](const auto& x, const auto& y, const auto& z) {
      return concat<2>(roll<0>(x, 1), y) - pad<1>(z, 1, 0, 7);
    };
    const auto total = [](const auto& x) { return sum<0, 2>(roll<1>(x, -1)); };
    const auto x = sample<double>(1, n, a);
    const testing::verdict joined =
        agrees_into(b, 0, chain, x, sample<double>(2, shape<3>{n[0], n[1], n[0] % 3}, b),
                    sample<double>(3, shape<3>{n[0], n[1] - 1, n[2] + n[0] % 3}, a));
    return joined ? agrees_into(b, 0, total, x) : joined;
  });
}

TEST_CASE("blocks: fields that are stacked, and a reshape that strides cannot express") {
  for_each_block([](const shape<3>& n, layout a, layout b) {
    const auto stacked = [](const auto& x, const auto& y) {
      return concat<3>(stack<3>(x, y), unsqueeze<3>(y));
    };
    const auto paired = [](const auto& x, const auto& y) { return stack<3>(x, y); };
    const auto regrouped = [&](const auto& x, const auto& y) {
      return reshape(permute<2, 0, 1>(x), n[0], n[1], n[2]) + y;
    };
    const auto x = sample(1, n, a);
    const auto y = sample(2, n, b);
    testing::verdict found = agrees_into(b, 0, stacked, x, y);
    if (found) found = agrees_into(layout::dense, 0, paired, x, y);
    return found ? agrees_into(b, 0, regrouped, x, y) : found;
  });
}

TEST_CASE("blocks: gathers along the first axis and the last") {
  for_each_block([](const shape<3>& n, layout a, layout b) {
    const auto gathers = [](const auto& x, const auto& i, const auto& k) {
      return take<0>(x, i) + take<2>(x, k);
    };
    return agrees_into(b, 0, gathers, sample(1, n, a), random_indices(n[0], n[0]),
                       random_indices(n[2], n[2]));
  });
}

TEST_CASE("blocks: folds of the outer axes, alone and in a row chain") {
  for_each_block([](const shape<3>& n, layout a, layout b) {
    const auto centred = [](const auto& x) { return x - max<0, 2>(x, keepdims); };
    const auto total = [](const auto& x, const auto& y) { return sum<0, 2>(x + y); };
    const testing::verdict found = agrees_into(b, 0, centred, sample(1, n, a));
    return found ? agrees_into(b, 0, total, sample<double>(1, n, a), sample<double>(2, n, b))
                 : found;
  });
}

TEST_CASE("blocks: folds over all pairs") {
  for_each_block([](const shape<3>& n, layout a, layout b) {
    const auto distances = [](const auto& x, const auto& y) {
      return sum<2>(abs(unsqueeze<1>(x) - y));
    };
    const auto best_step = [](const auto& x, const auto& y) {
      return argmin<1>(unsqueeze<2>(x) + y);
    };
    const auto x = sample<int>(1, shape<2>{n[0] + 4, n[2]}, a);
    const testing::verdict found =
        agrees_into(b, 0, distances, x, sample<int>(2, shape<2>{n[1] + 3, n[2]}, b));
    return found ? agrees_into(a, 0, best_step, x, sample<int>(2, shape<2>{n[2], n[1] + 3}, b))
                 : found;
  });
}

TEST_CASE("blocks: running sums and sorts of the middle axis") {
  for_each_block([](const shape<3>& n, layout a, layout b) {
    const auto running = [](const auto& x) { return cumsum<1>(x); };
    const auto sorted = [](const auto& x) { return sort<1>(x); };
    const testing::verdict found = agrees_into(b, float_tolerance, running, sample(1, n, a));
    return found ? agrees_into(b, 0, sorted, sample(1, n, a)) : found;
  });
}

TEST_CASE("blocks: scatters along the middle axis") {
  for_each_block([](const shape<3>& n, layout a, layout b) {
    const index_t room = n[0] % 2 == 0 ? n[1] / 8 + 1 : n[1] * (n[2] % 4 + 1);
    const auto at = random_indices(n[1], room);
    const auto source = sample(1, n, a);
    const auto sums = sample(2, shape<3>{n[0], room, n[2]}, b);
    const auto copies = sample(2, sums.shape(), a);
    reference::array added = values_of(sums);
    reference::array copied = added;
    const reference::array values = values_of(source);
    for (index_t i = 0; i < source.size(); ++i) {
      const index_t to =
          (i / n[2] / n[1] * room + (at(i / n[2] % n[1]) + room) % room) * n[2] + i % n[2];
      added.values.data()[to] += copied.values.data()[to] = values.values.data()[i];
    }
    index_add<1>(sums, at, source);
    index_copy<1>(copies, at, source);
    const testing::verdict found = same(sums, added, 4 * float_tolerance);
    return found ? same(copies, copied) : found;
  });
}

TEST_CASE("blocks: batches of tiny products, and many rows by a tiny matrix") {
  for_each_block([](const shape<3>& n, layout a, layout b) {
    const auto layer = [](const auto& x, const auto& y, const auto& z) { return matmul(x, y) - z; };
    const auto product = [](const auto& x, const auto& y) { return matmul(x, y); };
    const index_t depth = n[2] % 5 + 1;
    const index_t cols = n[1] % 4 + 1;
    const shape<3> left{n[0] * n[1] % 700, n[2] % 4 + 1, depth};
    const shape<3> right{n[0] % 2 == 0 ? left[0] : 1, depth, cols};
    const auto bias = sample(3, shape<3>{n[1] % 3 == 0 ? 1 : left[0], left[1], cols}, b);
    const tensor_view<float, 3> transposed = transpose<1, 2>(sample(1, left[0], depth, left[1]));
    testing::verdict found =
        agrees_into(a, float_tolerance, layer, sample(1, left, a), sample(2, right, b), bias);
    if (found) found = agrees_into(a, float_tolerance, layer, transposed, sample(2, right), bias);
    return found ? agrees_into(b, 0, product, sample<int>(1, left, a), sample<int>(2, right, b))
                 : found;
  });
}
