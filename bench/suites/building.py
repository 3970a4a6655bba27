"""Writes the C++ of some cases, and builds it."""

from __future__ import annotations

import hashlib
import os
import subprocess
from collections.abc import Iterable
from pathlib import Path

from case import Case, Input

HERE = Path(__file__).resolve().parent
CASES_PER_FILE = 8

WEFT_HEAD = '#include "owned.hpp"\nusing namespace weft;\n'
LOOP_HEAD = """#include <algorithm>
#include <cmath>
#include <complex>
#include <numeric>
#include <random>
#include <vector>
#include "entry.hpp"
#define FOR(i, n) for (long i = 0; i < (n); ++i)
"""


def cpp_type(dtype: str) -> str:
    names = {"float32": "float", "float64": "double", "bool": "bool"}
    names |= {"complex64": "std::complex<float>", "complex128": "std::complex<double>"}
    return names.get(dtype, f"std::{dtype}_t")


def symbol(body: str) -> str:
    """Cases that differ only in their sizes share one function."""
    return "case_" + hashlib.sha1(body.encode()).hexdigest()[:16]


def weft_function(case: Case) -> tuple[str, str]:
    lines = [
        f"auto {name} = suites::owned<{cpp_type(x.dtype)}, {len(x.shape)}>(arrays[{i}]);"
        for i, (name, x) in enumerate(case.arrays.items())
    ]
    lines += [case.prepare, f"const auto work = [&]() __attribute__((noinline)) {{ {case.weft} }};"]
    lines += ["const double taken = suites::seconds(repeats, untimed, work);"]
    lines += ["if (repeats > 0) return taken;"]
    names = list(case.arrays)
    lines += [f"suites::hand_back({name}, arrays[{names.index(name)}]);" for name in case.results]
    body = "\n".join(lines)
    return symbol(body), f"SUITES_ENTRY({symbol(body)}) {{\n{body}\nreturn 0;\n}}\n"


def element_access(name: str, x: Input) -> str:
    position = "0"
    for axis in range(len(x.shape)):
        position = f"({position}) * {name}_{axis} + i{axis}"
    given = ", ".join(f"long i{axis}" for axis in range(len(x.shape)))
    return f"const auto {name} = [=]({given}) -> auto& {{ return {name}_data[{position}]; }};"


def loop_function(case: Case) -> tuple[str, str]:
    parameters, arguments = [], []
    for i, (name, x) in enumerate(case.arrays.items()):
        axes = range(len(x.shape))
        parameters += [f"{cpp_type(x.dtype)}* __restrict {name}_data"]
        parameters += [f"long {name}_{axis}" for axis in axes]
        arguments += [f"static_cast<{cpp_type(x.dtype)}*>(arrays[{i}].data)"]
        arguments += [f"arrays[{i}].shape[{axis}]" for axis in axes]
    accesses = "\n".join(element_access(name, x) for name, x in case.arrays.items())
    body = f"({', '.join(parameters)}) {{\n{accesses}\n{case.loop}\n}}"
    name = symbol(body)
    return (
        name,
        f"""[[gnu::noinline]] static void plain_{name}{body}
SUITES_ENTRY({name}) {{
const auto work = [&] {{ plain_{name}({", ".join(arguments)}); }};
return suites::seconds(repeats, untimed, work);
}}
""",
    )


def included(headers: Iterable[str]) -> str:
    return "".join(f"#include {header}\n" for header in sorted(set(headers)) if header)


def sources(cases: list[Case]) -> dict[str, str]:
    """Each file is named after its text, so that one which has been built is not built again."""
    files = {}
    weft_head = included(case.weft_header for case in cases) + WEFT_HEAD
    loop_head = included(case.loop_header for case in cases) + LOOP_HEAD
    for side, head, functions in (
        ("weft", weft_head, dict(map(weft_function, cases))),
        ("loops", loop_head, dict(loop_function(case) for case in cases if case.loop)),
    ):
        texts = list(functions.values())
        for first in range(0, len(texts), CASES_PER_FILE):
            text = head + "\n".join(texts[first : first + CASES_PER_FILE])
            files[f"{side}_{symbol(text)}.cpp"] = text
    return files


def build(cases: list[Case], suite: str, folder: Path, arch: str) -> Path:
    """Returns the module. The suites share `folder`, so that the engine is built once."""
    written = folder / "cases" / suite
    written.mkdir(parents=True, exist_ok=True)
    files = sources(cases)
    for old in written.iterdir():
        if old.name not in files:
            old.unlink()
    for name, text in files.items():
        if not (written / name).exists():
            (written / name).write_text(text)
    options = [f"-DWEFT_CASES={written}", f"-DWEFT_CASES_ARCH={arch}", "--log-level=WARNING"]
    subprocess.run(["cmake", "-S", HERE, "-B", folder, *options], check=True, stdout=2)
    jobs = os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL", str(os.cpu_count()))
    subprocess.run(["cmake", "--build", folder, "--parallel", jobs], check=True, stdout=2)
    return folder / "cases.so"
