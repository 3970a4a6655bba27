"""Small numerical programs in `double`, written with slices as a NumPy user would write them."""

from __future__ import annotations

from typing import Any

import numpy as np
from case import STEPS, Array, Case, Input, f64, indices


def jacobi_1d(a: Array) -> Any:
    u = a.copy()
    for _ in range(100):
        u[1:-1] = (u[:-2] + u[1:-1] + u[2:]) / 3
    return u


def jacobi_2d(a: Array) -> Any:
    u = a.copy()
    for _ in range(20):
        u[1:-1, 1:-1] = 0.25 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:])
    return u


def heat_3d(a: Array) -> Any:
    u, c = a.copy(), slice(1, -1)
    for _ in range(10):
        sides = u[:-2, c, c] + u[2:, c, c] + u[c, :-2, c] + u[c, 2:, c] + u[c, c, :-2] + u[c, c, 2:]
        u[c, c, c] += 0.1 * (sides - 6 * u[c, c, c])
    return u


def waves(a: Array) -> Any:
    h, ex, ey = a.copy(), np.zeros_like(a), np.zeros_like(a)
    for _ in range(20):
        ey[1:] -= 0.5 * (h[1:] - h[:-1])
        ex[:, 1:] -= 0.5 * (h[:, 1:] - h[:, :-1])
        h[:-1, :-1] -= 0.7 * (ex[:-1, 1:] - ex[:-1, :-1] + ey[1:, :-1] - ey[:-1, :-1])
    return h


def cholesky(a: Array) -> Any:
    low = np.zeros_like(a)
    for j in range(len(a)):
        low[j:, j] = a[j:, j] - low[j:, :j] @ low[j, :j]
        low[j:, j] /= np.sqrt(low[j, j])
    return low


def lu(a: Array) -> Any:
    m = a.copy()
    for k in range(len(a) - 1):
        m[k + 1 :, k] /= m[k, k]
        m[k + 1 :, k + 1 :] -= m[k + 1 :, k, None] * m[k, k + 1 :]
    return m


def gram_schmidt(a: Array) -> Any:
    q = a.copy()
    for k in range(a.shape[1]):
        q[:, k] /= np.sqrt(q[:, k] @ q[:, k])
        for j in range(k + 1, a.shape[1]):
            q[:, j] -= (q[:, k] @ q[:, j]) * q[:, k]
    return q


def substitution(a: Array, b: Array) -> Any:
    x = np.zeros_like(b)
    for i in range(len(b)):
        x[i] = (b[i] - a[i, :i] @ x[:i]) / a[i, i]
    return x


def levinson(r: Array) -> Any:
    y, error = np.zeros(len(r) - 1), r[0]
    for k in range(len(y)):
        gain = -(r[k + 1] + r[1 : k + 1][::-1] @ y[:k]) / error
        y[:k] += gain * y[:k][::-1]
        y[k] = gain
        error *= 1 - gain * gain
    return y


def sparse_product(starts: Array, columns: Array, values: Array, x: Array) -> Any:
    y = np.empty(len(starts) - 1)
    for i in range(len(y)):
        row = slice(starts[i], starts[i + 1])
        y[i] = values[row] @ x[columns[row]]
    return y


def ring_means(radius: Array, values: Array) -> Any:
    ring = (radius * 500).astype(np.int64)
    return np.bincount(ring, values, 500) / np.bincount(ring, minlength=500)


def shortest_paths(a: Array) -> Any:
    d = a.copy()
    for k in range(len(a)):
        d = np.minimum(d, d[:, k, None] + d[k])
    return d


def conjugate_gradients(a: Array, b: Array) -> Any:
    x, r, p = np.zeros_like(b), b.copy(), b.copy()
    for _ in range(10):
        q, before = a @ p, r @ r
        step = before / (p @ q)
        x += step * p
        r -= step * q
        p = r + (r @ r) / before * p
    return x


def correlation(a: Array) -> Any:
    z = (a - a.mean(0)) / a.std(0)
    return z.T @ z / len(a)


def mandelbrot(re: Array, im: Array) -> Any:
    x, y, steps = np.zeros((3, len(im), len(re)))
    for _ in range(20):
        inside = x * x + y * y < 4
        x, y = np.where(inside, x * x - y * y + re, x), np.where(inside, 2 * x * y + im, y)
        steps += inside
    return steps


def positive_definite(n: int) -> Input:
    def make(random: np.random.Generator) -> Any:
        a = random.uniform(-1, 1, (n, n))
        return a @ a.T / n + np.eye(n)

    return Input("float64", (n, n), make=make)


CASES = [
    Case(
        "Jacobi steps on 3,000 points",
        {"a": f64(3000), "out": f64(3000)},
        """out = a;
        for (int t = 0; t < 100; ++t)
          slice(out, c) = (slice(out, lo) + slice(out, c) + slice(out, hi)) / 3;""",
        prepare=STEPS,
        numpy=jacobi_1d,
    ),
    Case(
        "Jacobi steps on 200 x 200",
        {"a": f64(200, 200), "out": f64(200, 200)},
        """auto& u = out = a;
        for (int t = 0; t < 20; ++t) slice(u, c, c) =
          0.25 * (slice(u, lo, c) + slice(u, hi, c) + slice(u, c, lo) + slice(u, c, hi));""",
        prepare=STEPS,
        numpy=jacobi_2d,
    ),
    Case(
        "heat in a cube of 30",
        {"a": f64(30, 30, 30), "out": f64(30, 30, 30)},
        """auto& u = out = a;
        for (int t = 0; t < 10; ++t) {
          const auto sides = slice(u, lo, c, c) + slice(u, hi, c, c) + slice(u, c, lo, c) +
                             slice(u, c, hi, c) + slice(u, c, c, lo) + slice(u, c, c, hi);
          slice(u, c, c, c) += 0.1 * (sides - 6 * slice(u, c, c, c));
        }""",
        prepare=STEPS,
        numpy=heat_3d,
    ),
    Case(
        "electromagnetic waves on 200 x 220",
        {"a": f64(200, 220), "out": f64(200, 220)},
        """auto& h = out = a;
        auto ex = zeros_like(a), ey = zeros_like(a);
        const auto head = range(0, -1), tail = range(1, none);
        for (int t = 0; t < 20; ++t) {
          slice(ey, tail) -= 0.5 * (slice(h, tail) - slice(h, head));
          slice(ex, all, tail) -= 0.5 * (slice(h, all, tail) - slice(h, all, head));
          slice(h, head, head) -= 0.7 * (slice(ex, head, tail) - slice(ex, head, head) +
                                         slice(ey, tail, head) - slice(ey, head, head));
        }""",
        numpy=waves,
    ),
    Case(
        "Cholesky by columns, 200",
        {"a": positive_definite(200), "out": f64(200, 200)},
        """out = zeros_like(a);
        for (index_t j = 0; j < a.extent(0); ++j) {
          const auto rest = range(j, none), done = range(0, j);
          slice(out, rest, j) =
              slice(a, rest, j) - matmul(slice(out, rest, done), slice(out, j, done));
          slice(out, rest, j) /= std::sqrt(out(j, j));
        }""",
        numpy=cholesky,
    ),
    Case(
        "LU by outer products, 150",
        {"a": positive_definite(150), "out": f64(150, 150)},
        """out = a;
        for (index_t k = 0; k + 1 < a.extent(0); ++k) {
          const auto rest = range(k + 1, none);
          slice(out, rest, k) /= out(k, k);
          slice(out, rest, rest) -= slice(out, rest, k, newaxis) * slice(out, k, rest);
        }""",
        numpy=lu,
    ),
    Case(
        "Gram-Schmidt on 100 x 60",
        {"a": f64(100, 60), "out": f64(100, 60)},
        """out = a;
        const auto q = [&](index_t j) { return slice(out, all, j); };
        for (index_t k = 0; k < a.extent(1); ++k) {
          q(k) /= std::sqrt(matmul(q(k), q(k)).item());
          for (index_t j = k + 1; j < a.extent(1); ++j) q(j) -= matmul(q(k), q(j)).item() * q(k);
        }""",
        numpy=gram_schmidt,
    ),
    Case(
        "forward substitution, 1,000",
        {"a": positive_definite(1000), "b": f64(1000), "out": f64(1000)},
        """for (index_t i = 0; i < b.size(); ++i) {
          const auto done = range(0, i);
          out(i) = (b(i) - matmul(slice(a, i, done), slice(out, done)).item()) / a(i, i);
        }""",
        numpy=substitution,
    ),
    Case(
        "Levinson's recursion, 1,000",
        {"r": Input("float64", (1001,), make=lambda _: 1 / np.arange(1, 1002)), "out": f64(1000)},
        """double error = r(0);
        for (index_t k = 0; k < out.size(); ++k) {
          const auto y = slice(out, range(0, k));
          const double known = matmul(flip<0>(slice(r, range(1, k + 1))), y).item();
          const double gain = -(r(k + 1) + known) / error;
          y += gain * flip<0>(y);
          out(k) = gain;
          error *= 1 - gain * gain;
        }""",
        numpy=levinson,
    ),
    Case(
        "a sparse product by rows",
        {
            "starts": Input("int64", (4001,), make=lambda r: np.sort(r.integers(0, 80_000, 4001))),
            "columns": indices(4000, 80_000),
            "values": f64(80_000),
            "x": f64(4000),
            "out": f64(4000),
        },
        """for (index_t i = 0; i < out.size(); ++i) {
          const auto row = range(starts(i), starts(i + 1));
          out(i) = matmul(slice(values, row), take(x, slice(columns, row))).item();
        }""",
        numpy=sparse_product,
    ),
    Case(
        "a weighted histogram of 400,000",
        {"radius": f64(400_000, low=0), "values": f64(400_000), "out": f64(500)},
        """const auto ring = eval(cast<index_t>(radius * 500));
        auto sums = zeros<double>(500), counts = sums;
        index_add(sums, ring, values);
        index_add(counts, ring, ones_like(values));
        out = sums / counts;""",
        numpy=ring_means,
    ),
    Case(
        "Floyd-Warshall, 200",
        {"a": f64(200, 200, low=0), "out": f64(200, 200)},
        """out = a;
        for (index_t k = 0; k < a.extent(0); ++k)
          out = minimum(out, slice(out, all, k, newaxis) + slice(out, k));""",
        numpy=shortest_paths,
    ),
    Case(
        "conjugate gradients, 300",
        {"a": positive_definite(300), "b": f64(300), "out": f64(300)},
        """out = zeros_like(b);
        auto r = b, p = b;
        for (int t = 0; t < 10; ++t) {
          const auto q = eval(matmul(a, p));
          const double before = matmul(r, r).item(), step = before / matmul(p, q).item();
          out += step * p;
          r -= step * q;
          p = r + matmul(r, r).item() / before * p;
        }""",
        numpy=conjugate_gradients,
    ),
    Case(
        "correlations of 2,000 x 100",
        {"a": f64(2000, 100), "out": f64(100, 100)},
        """const auto z = eval((a - mean<0>(a)) / stddev<0>(a));
        out = matmul(transpose(z), z) / a.extent(0);""",
        numpy=correlation,
    ),
    Case(
        "the Mandelbrot set on 200 x 200",
        {"re": f64(200, low=-2), "im": f64(200, 1), "out": f64(200, 200)},
        """auto x = zeros_like(out), y = x;
        out = x;
        for (int t = 0; t < 20; ++t) {
          const auto inside = x * x + y * y < 4;
          eval_into(std::tie(x, y, out),
                    std::tuple{where(inside, x * x - y * y + re, x),
                               where(inside, 2 * x * y + im, y), out + inside});
        }""",
        numpy=mandelbrot,
    ),
]
