"""Builds and runs a program against the package, asking for each component that is switched on."""

from pathlib import Path

from conan import ConanFile
from conan.tools.build import can_run
from conan.tools.cmake import CMake, cmake_layout


class TestPackage(ConanFile):  # type: ignore[misc]
    settings = "os", "arch", "compiler", "build_type"
    generators = "CMakeDeps", "CMakeToolchain"

    def requirements(self) -> None:
        self.requires(self.tested_reference_str)

    def layout(self) -> None:
        cmake_layout(self)

    def build(self) -> None:
        options = self.dependencies["weft"].options.items()
        components = [name.removeprefix("with_") for name, value in options if value == "True"]
        cmake = CMake(self)
        cmake.configure(variables={"COMPONENTS": ";".join(components)})
        cmake.build()

    def test(self) -> None:
        if can_run(self):
            self.run(str(Path(self.cpp.build.bindir).resolve() / "test_package"), env="conanrun")
