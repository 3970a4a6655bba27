// Groups the handwritten digits by k-means, without looking at their labels.
//
//   ./run example kmeans [images.npy labels.npy]
#include <cstdio>
#include <iostream>

#include <weft/weft.hpp>

#include "support/dataset.hpp"

using namespace weft;
using matrix = tensor<float, 2>;

// [point, centre]. The differences, [point, centre, pixel], are never stored.
auto squared_distances(const matrix& points, const matrix& centres) {
  return sum<-1>(square(slice(points, all, newaxis) - centres));
}

// Moves each centre to the mean of the points nearest to it, until no point changes sides.
tensor<index_t, 1> cluster(const matrix& points, matrix& centres) {
  tensor<index_t, 1> nearest;
  for (int round = 1; round <= 300; ++round) {
    const matrix distances = squared_distances(points, centres);
    if (array_equal(nearest, argmin<1>(distances))) break;
    nearest = argmin<1>(distances);
    std::printf("round %2d   mean squared distance %.4f\n", round, mean(min<1>(distances)).item());

    const matrix members = transpose(one_hot<float>(nearest, centres.extent(0)));
    const matrix counts = sum<1>(members, keepdims);
    centres = where(counts > 0, matmul(members, points) / counts, centres);
  }
  return nearest;
}

int main(int argc, char** argv) try {
  const dataset data = load_dataset(argc, argv);
  matrix centres = take<0>(data.images, slice(permutation(1, data.size()), range(0, data.classes)));
  std::cout << "the distances: " << explain(squared_distances(data.images, centres));
  const auto nearest = cluster(data.images, centres);

  // [centre, label]: how many images of each label went to each centre.
  const tensor<int, 2> tally = einsum<"nc,nl->cl">(one_hot<int>(nearest, centres.extent(0)),
                                                   one_hot<int>(data.labels, data.classes));
  std::cout << "\nlabels in each cluster:\n" << tally << '\n';
  const double purity = (sum(max<1>(tally)) / data.size()).item();
  std::printf("images whose cluster has mostly their label: %.1f%%\n", 100 * purity);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
