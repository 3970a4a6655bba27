"""GDB pretty-printers for weft's tensors, views and 16-bit floats.

Load them with `source weft_printers.py`. They read memory and call nothing, so they also work on
a core file.
"""

import math
import re
import struct
from collections.abc import Iterator
from typing import Any

import gdb
import gdb.printing


def numbers(array: Any, count: int) -> list[int]:
    """The values of a std::array, whatever the standard library calls its one member."""
    return [int(array[array.type.strip_typedefs().fields()[0]][i]) for i in range(count)]


def row_major(shape: list[int]) -> list[int]:
    return [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]


def referent(value: Any) -> Any:
    is_reference = value.type.strip_typedefs().code in (gdb.TYPE_CODE_REF, gdb.TYPE_CODE_RVALUE_REF)
    return value.referenced_value() if is_reference else value


def shape_of(value: Any) -> list[int]:
    """The sizes, which are in the type's name alone if they are all static."""
    base = value.type.strip_typedefs().fields()[0].type
    spelt = re.findall(r"sizes<([^<>]*)>", base.strip_typedefs().tag)[-1]
    sizes = [int(size) for size in re.findall(r"-?\d+", spelt)]
    return numbers(value["shape_"], len(sizes)) if -1 in sizes else sizes


class HalfPrinter:
    def __init__(self, value: Any) -> None:
        self.value = value

    def to_string(self) -> str:
        bits = int(self.value["bits"])
        if "brain16" in self.value.type.strip_typedefs().tag:
            (number,) = struct.unpack("<f", struct.pack("<I", bits << 16))
        else:
            (number,) = struct.unpack("<e", struct.pack("<H", bits))
        return f"{number:.5g}"


class ElementsPrinter:
    """A heading, and then each element under its index, as far as `print elements` allows."""

    def __init__(self, value: Any, kind: str) -> None:
        self.element = value.type.strip_typedefs().template_argument(0).strip_typedefs()
        self.shape = shape_of(value)
        self.strides = row_major(self.shape)
        self.heading = f"weft::{kind}<{self.element_name()}> {self.shape}"
        self.data: Any = None

    def element_name(self) -> str:
        name = re.sub(r"weft::detail::half<weft::detail::binary16>", "f16", str(self.element))
        return re.sub(r"weft::detail::half<weft::detail::brain16>", "bf16", name)

    def to_string(self) -> str:
        return self.heading

    def children(self) -> Iterator[tuple[str, Any]]:
        # A variable that is not yet constructed may hold any sizes.
        if self.data is None or min(self.shape, default=1) <= 0:
            return
        is_byte = self.element.code == gdb.TYPE_CODE_INT and self.element.sizeof == 1
        steps = row_major(self.shape)
        for position in range(math.prod(self.shape)):
            index = [position // step % size for step, size in zip(steps, self.shape)]
            element = self.data[sum(i * stride for i, stride in zip(index, self.strides))]
            yield str(index), int(element) if is_byte else element


class TensorPrinter(ElementsPrinter):
    def __init__(self, value: Any) -> None:
        super().__init__(value, "tensor")
        data = value["storage_"]["data_"]
        if int(data) != 0:
            self.data = data.cast(self.element.pointer())
        elif math.prod(self.shape) != 0:
            self.heading += ", moved from"


class FixedPrinter(ElementsPrinter):
    def __init__(self, value: Any) -> None:
        super().__init__(value, "fixed")
        self.data = value["values_"]["items"]


class ViewPrinter(ElementsPrinter):
    def __init__(self, value: Any) -> None:
        super().__init__(value, "view")
        self.strides = numbers(value["strides_"], len(self.shape))
        self.heading += f", strides {self.strides}"
        if int(value["data_"]) != 0:
            self.data = value["data_"]


printers = gdb.printing.RegexpCollectionPrettyPrinter("weft")
printers.add_printer("tensor", r"^weft::basic_tensor<.*>$", lambda x: TensorPrinter(referent(x)))
printers.add_printer("fixed", r"^weft::fixed<.*>$", lambda x: FixedPrinter(referent(x)))
printers.add_printer("view", r"^weft::basic_view<.*>$", lambda x: ViewPrinter(referent(x)))
printers.add_printer("half", r"^weft::detail::half<.*>$", lambda x: HalfPrinter(referent(x)))
gdb.printing.register_pretty_printer(gdb.current_objfile(), printers, replace=True)
