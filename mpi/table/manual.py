#!/usr/bin/env python3
"""Prints docs/reference/mpi-functions.md."""
from itertools import groupby
from typing import Iterable

from table import Function, functions


def listing(listed: Iterable[Function]) -> str:
    rows = (f"| {part} | {' '.join(function.name for function in group)} |\n"
            for part, group in groupby(listed, lambda function: function.part))
    return "| Part | Functions |\n|---|---|\n" + "".join(rows)


def page() -> str:
    table = functions()
    return f"""\
<!-- Generated: mpi/table/manual.py > docs/reference/mpi-functions.md -->
# MPI functions

Names omit `MPI_`. Each has its `PMPI_` twin.
[The MPI interface](mpi.md) says how they behave.

## Supported

{listing(function for function in table if function.result and function.is_supported)}
These are not declared. They serve [binaries that were built for MPI 4](mpi.md#large-counts):

{listing(function for function in table if not function.result and function.is_supported)}
## Unsupported

A call fails with `MPI_ERR_UNSUPPORTED_OPERATION`, through the error handler of `MPI_COMM_WORLD`.
These are declared, so a program that names them still builds:

{listing(function for function in table if function.result and not function.is_supported)}
These are only exported, so that a binary built with MPICH 4.0 loads:

{listing(function for function in table if not function.result and not function.is_supported)}"""


if __name__ == "__main__":
    print(page(), end="")
