"""Reads the ONNX project's node tests from where they are installed."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt
import onnx
from onnx import helper, numpy_helper

Array = npt.NDArray[Any]


class LeftOut(Exception):
    """A test that weft cannot express. The message is the reason."""


@dataclass
class Case:
    name: str
    operator: str
    attributes: dict[str, Any]
    inputs: list[Array | None]
    outputs: list[Array]

    def get(self, name: str, default: Any = None) -> Any:
        return self.attributes.get(name, default)

    def given(self, position: int, default: Any = None) -> Any:
        """An optional input, as Python numbers."""
        value = self.inputs[position] if position < len(self.inputs) else None
        return default if value is None else value.tolist()

    def shape(self, position: int = 0) -> tuple[int, ...]:
        value = self.inputs[position]
        assert value is not None
        return tuple(value.shape)

    @property
    def rank(self) -> int:
        return len(self.shape())


def read_tensor(folder: Path, file: str, declared: Any) -> Array:
    if not declared.type.HasField("tensor_type"):
        raise LeftOut("strings, sequences and optionals")
    element = declared.type.tensor_type.elem_type
    if element == onnx.TensorProto.STRING:
        raise LeftOut("strings, sequences and optionals")
    if element == onnx.TensorProto.BFLOAT16:
        raise LeftOut("bfloat16, which these files hold as integers")
    values: Array = numpy_helper.to_array(onnx.load_tensor(str(folder / "test_data_set_0" / file)))
    return values


def read_case(folder: Path, graph: Any) -> Case:
    node = graph.node[0]
    by_name = {
        each.name: read_tensor(folder, f"input_{i}.pb", each) for i, each in enumerate(graph.input)
    }
    attributes = {each.name: helper.get_attribute_value(each) for each in node.attribute}
    return Case(
        folder.name,
        node.op_type,
        {key: v.decode() if isinstance(v, bytes) else v for key, v in attributes.items()},
        [by_name.get(name) for name in node.input],
        [read_tensor(folder, f"output_{i}.pb", each) for i, each in enumerate(graph.output)],
    )


def graphs_in(root: Path) -> Iterator[tuple[Path, Any]]:
    for folder in sorted(root.iterdir()):
        yield folder, onnx.load(str(folder / "model.onnx")).graph


def element_of(values: Array) -> str:
    """The C++ type of an array's elements."""
    names = {"float16": "f16", "float32": "float", "float64": "double", "bool": "bool"}
    name = np.dtype(values.dtype).name
    return names.get(name, f"std::{name}_t")
