"""Reads the table of functions in mpi_functions.h, and the constants in mpi.h."""
import re
from pathlib import Path
from typing import Dict, List, NamedTuple

INCLUDE = Path(__file__).resolve().parents[1] / "include"


class Parameter(NamedTuple):
    name: str
    base: str
    is_const: bool
    is_pointer: bool
    # As written after the name, such as [] or [][3].
    bounds: str

    @property
    def is_array(self) -> bool:
        return bool(self.bounds) or self.name.startswith("array_of_")

    @property
    def is_value(self) -> bool:
        return not self.is_pointer and not self.is_array


class Function(NamedTuple):
    symbol: str
    part: str
    is_supported: bool
    # Empty for a function that mpi.h does not declare.
    result: str
    parameters: List[Parameter]

    @property
    def name(self) -> str:
        return re.sub("^MPI_", "", self.symbol)


class Constant(NamedTuple):
    type: str
    value: int


def parameters_of(text: str) -> List[Parameter]:
    pattern = r"(const )?(\w+)(\**) (\w+)([\[\]3]*)"
    return [Parameter(name, base, bool(const), bool(stars), bounds)
            for const, base, stars, name, bounds in re.findall(pattern, text)]


def functions() -> List[Function]:
    found = []
    part = ""
    for line in (INCLUDE / "mpi_functions.h").read_text().splitlines():
        heading = re.fullmatch(r"/\* ([A-Z].*) \*/", line)
        row = re.fullmatch(r"POLLAB_(TWINS|UNSUPPORTED)\((\w+), (\w+), \((.*)\)\)", line)
        large = re.fullmatch(r"POLLAB_LARGE\((\w+), \w+, \((.*)\)\)", line)
        if heading:
            part = heading[1]
        elif row:
            found.append(
                Function("MPI_" + row[3], part, row[1] == "TWINS", row[2], parameters_of(row[4])))
        elif large:
            found.append(Function("MPI_" + large[1], part, True, "", parameters_of(large[2])))
        else:
            found += [Function(symbol, part, False, "", [])
                      for symbol in re.findall(r"POLLAB_EXPORTED\((\w+)\)", line)]
    return found


def constants() -> Dict[str, Constant]:
    """The integers and handles, as signed numbers of 32 bits."""
    pattern = r"^#define (MPI_\w+) \(?(?:\((MPI_\w+)\))?(-?\w+)\)?$"
    return {name: Constant(kind or "int", (int(number, 0) + 2**31) % 2**32 - 2**31)
            for name, kind, number
            in re.findall(pattern, (INCLUDE / "mpi.h").read_text(), re.MULTILINE)
            if not number.startswith("MPI")}
