// Trains the digit reader data-parallel: each rank takes its share of every batch, and the
// gradients are summed. It then checks the weights against those that one process learns.
//
//   mpirun -n 3 build/release/bin/example_mpi_digits [images.npy labels.npy]
#include <cmath>
#include <cstdio>
#include <iostream>

#include <weft/weft.hpp>

#include <weft/interop/mpi.hpp>

#include "support/dataset.hpp"

using namespace weft;

// The number of ranks changes the order of sums. In `double`, training does not magnify that much.
using matrix = tensor<double, 2>;
constexpr double tolerance = 1e-9;

// Each layer is a matrix whose last row is the bias. A gradient has the same form.
struct network {
  matrix hidden;
  matrix output;
};

constexpr range weights(none, -1);

auto layer(const matrix& w, const matrix& x) { return matmul(x, slice(w, weights)) + slice(w, -1); }

matrix random_layer(int seed, index_t inputs, index_t outputs) {
  return normal<double>(seed, inputs + 1, outputs) * std::sqrt(2.0 / static_cast<double>(inputs));
}

matrix layer_gradient(const matrix& x, const matrix& slope) {
  matrix result = empty<double>(x.extent(1) + 1, slope.extent(1));
  slice(result, weights) = matmul(transpose(x), slope);
  slice(result, -1) = sum<0>(slope);
  return result;
}

// Of the cross-entropy, summed over the images.
network gradient(const network& net, const dataset& data) {
  const matrix images = data.images;
  const matrix features = relu(layer(net.hidden, images));
  const matrix scores = layer(net.output, features);
  const matrix score_slope =
      exp(scores - logsumexp<-1>(scores, keepdims)) - one_hot<double>(data.labels, data.classes);
  const matrix feature_slope =
      matmul(score_slope, transpose(slice(net.output, weights))) * (features > 0);
  return {layer_gradient(images, feature_slope), layer_gradient(features, score_slope)};
}

// With no `world`, this process does all the work.
network train(network net, const dataset& data, const mpi::communicator* world) {
  constexpr int epochs = 10;
  constexpr index_t batch = 32;
  for (int epoch = 1; epoch <= epochs; ++epoch) {
    const auto order = permutation(epoch, data.size());
    for (index_t first = 0; first < data.size(); first += batch) {
      const auto chosen = slice(order, range(first, first + batch));
      const index_range mine = world ? world->share(chosen.size()) : index_range{0, chosen.size()};
      network slope = gradient(net, data.subset(slice(chosen, range(mine.first, mine.last))));
      if (world) {
        mpi::all_reduce(*world, slope.hidden);
        mpi::all_reduce(*world, slope.output);
      }
      const double rate = 0.5 * (epochs + 1 - epoch) / epochs / batch;
      net.hidden -= rate * slope.hidden;
      net.output -= rate * slope.output;
    }
  }
  return net;
}

double accuracy(const network& net, const dataset& data) {
  const matrix features = relu(layer(net.hidden, data.images));
  const matrix scores = layer(net.output, features);
  return 100.0 * mean(argmax<-1>(scores) == data.labels).item();
}

int main(int argc, char** argv) try {
  const mpi::environment running;
  const mpi::communicator world;
  const dataset data = load_dataset(argc, argv);
  const auto [training, held_out] = hold_out_every(5, data);

  // Each rank draws other weights, and then all take those of rank 0.
  constexpr index_t width = 64;
  network start{random_layer(2 * world.rank() + 1, data.images.extent(1), width),
                random_layer(2 * world.rank() + 2, width, data.classes)};
  mpi::broadcast(world, start.hidden);
  mpi::broadcast(world, start.output);
  const network together = train(start, training, &world);
  if (world.rank() != 0) return 0;

  const network alone = train(start, training, nullptr);
  const double hidden_gap = max(abs(together.hidden - alone.hidden)).item();
  const double output_gap = max(abs(together.output - alone.output)).item();
  std::printf("held-out accuracy: %.1f%% on %d ranks, %.1f%% in one process\n",
              accuracy(together, held_out), world.size(), accuracy(alone, held_out));
  std::printf("the two layers differ by at most %.1e and %.1e\n", hidden_gap, output_gap);
  return hidden_gap <= tolerance && output_gap <= tolerance ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
