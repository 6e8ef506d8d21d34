"""Writes the Fortran bindings into a folder: mpif.h, the modules, and the C functions behind them.

All three of Fortran's interfaces call the same C functions. A handle of mpi_f08 is a structure of
one integer, and its optional ierror a null pointer, so they lie in memory as the older ones do.
"""
import re
import sys
from pathlib import Path
from typing import List, Tuple

from table import Function, Parameter, constants, functions

SOURCES = Path(__file__).resolve().parents[1] / "fortran"
HANDLES = [f"MPI_{name}" for name in
           "Comm Datatype Errhandler File Group Info Message Op Request Win".split()]
LOGICALS = {"commute", "flag", "high", "periods", "remain_dims", "reorder", "weighted"}
KINDS = {"MPI_Aint": "MPI_ADDRESS_KIND", "MPI_Count": "MPI_COUNT_KIND",
         "MPI_Offset": "MPI_OFFSET_KIND"}
# Variables whose addresses mean something, with their shapes in mpif.h and in mpi_f08.
SPECIAL_VARIABLES = [
    ("BOTTOM", "integer", "", ""), ("IN_PLACE", "integer", "", ""),
    ("UNWEIGHTED", "integer", "(1)", "(1)"), ("WEIGHTS_EMPTY", "integer", "(1)", "(1)"),
    ("STATUS_IGNORE", "status", "(5)", ""), ("STATUSES_IGNORE", "status", "(5,1)", "(1)"),
    ("ERRCODES_IGNORE", "integer", "(1)", "(1)"), ("ARGV_NULL", "character", "(1)", "(1)"),
    ("ARGVS_NULL", "character", "(1,1)", "(1,1)")]
CALLBACKS = [f"MPI_{holder}{name}_FN" for holder in ("", "COMM_", "TYPE_", "WIN_")
             for name in ("DUP", "NULL_COPY", "NULL_DELETE")] + ["MPI_CONVERSION_FN_NULL"]
NUMBER_KINDS = [("integer", 1), ("integer", 2), ("integer", 4), ("integer", 8), ("real", 4),
                ("real", 8), ("real", 16), ("complex", 4), ("complex", 8), ("complex", 16),
                ("logical", 4), ("character", 1)]


def bound_functions() -> List[Function]:
    return [function for function in functions()
            if function.result and not re.search("^T_|_(c2f|f2c|c2f08|f082c)$", function.name)]


def is_callback(parameter: Parameter) -> bool:
    return parameter.base.endswith("_function")


def c_argument(parameter: Parameter) -> Tuple[str, str, str]:
    """What the C function is given, and the statements before and after the call."""
    name = parameter.name
    if parameter.base == "char" and parameter.is_const:
        keeps_start = int(name.endswith(("_name", "string")))
        return f"{name}_text", f"TEXT_FROM_FORTRAN({name}, {keeps_start});", ""
    if parameter.base == "char":
        return (f"{name}_text", f'char {name}_text[MPI_MAX_LIBRARY_VERSION_STRING] = "";',
                f"text_to_fortran({name}_text, {name}, {name}_length);")
    if parameter.is_value:
        return (f"MPI_File_f2c(*{name})" if parameter.base == "MPI_File" else f"*{name}"), "", ""
    converter = {"void": "c_buffer", "MPI_Status": "c_status"}.get(
        parameter.base, "c_weights" if name.endswith("weights") else "")
    return f"{converter}({name})", "", ""


def c_binding(function: Function) -> str:
    declared = [f"{'MPI_Fint' if one.base == 'MPI_File' else one.base}* {one.name}"
                if one.is_value or one.base == "char" or is_callback(one) else f"void* {one.name}"
                for one in function.parameters]
    parts = [c_argument(one) if function.is_supported else ("0", "", "")
             for one in function.parameters]
    call = f"{function.symbol}({', '.join(part[0] for part in parts)})"
    name = function.name.lower()
    if function.result != "int":
        signature = ", ".join(declared) or "void"
        return f"FUNCTION({function.result}, {name}, ({signature})) {{ return {call}; }}"
    lengths = [f"size_t {one.name}_length" for one in function.parameters if one.base == "char"]
    statements = [*(part[1] for part in parts), f"give_code(ierror, {call});",
                  *(part[2] for part in parts)]
    return (f"SUBROUTINE({name}, ({', '.join([*declared, 'MPI_Fint* ierror', *lengths])})) "
            f"{{ {' '.join(filter(None, statements))} }}")


def c_bindings() -> str:
    written = re.findall(r"SUBROUTINE\((\w+),", "".join(
        source.read_text() for source in SOURCES.glob("*.c")))
    return "\n".join(['#include "binding.h"', *(
        c_binding(function) for function in bound_functions()
        if function.name.lower() not in written)])


def fortran_type(function: Function, parameter: Parameter, f08: bool) -> str:
    # MPI-1 has plain integers in the place of addresses.
    address = "integer" if function.part == "Old names" else "integer(MPI_ADDRESS_KIND)"
    if parameter.name in ("attribute_val", "extra_state") or parameter.base == "MPI_Aint":
        return address
    if parameter.name in ("baseptr", "buffer_addr") and f08:
        return "type(c_ptr)"
    if parameter.base == "MPI_F08_status" or f08 and parameter.base == "MPI_Status":
        return "type(MPI_Status)"
    if parameter.base in HANDLES and f08:
        return f"type({parameter.base})"
    if parameter.base in KINDS:
        return f"integer({KINDS[parameter.base]})"
    return {"void": "type(*)", "char": "character(*)"}.get(
        parameter.base, "logical" if parameter.name in LOGICALS else "integer")


def declaration(function: Function, parameter: Parameter, f08: bool) -> str:
    name = parameter.name
    if is_callback(parameter):
        return f"external :: {name}"
    kind = fortran_type(function, parameter, f08)
    # Older programs give any part of an array for a status, and a 0 for what MPI_IN_PLACE ignores.
    is_loose = parameter.base == "MPI_Status" or name.endswith(
        ("weights", "sendcounts", "sdispls", "sendtypes"))
    takes_anything = (kind == "type(*)" or parameter.base == "char" and parameter.is_array
                      or is_loose and not f08)
    if takes_anything:
        return f"!GCC$ ATTRIBUTES NO_ARG_CHECK :: {name}\ntype(*), dimension(*) :: {name}"
    shape = "(3,*)" if "3" in parameter.bounds else (
        "(*)" if parameter.is_array or name == "f_status" else "")
    intent = ", intent(in)" if parameter.is_value or parameter.is_const else ""
    return f"{kind}{intent} :: {name}{shape}"


def interface(function: Function, symbol: str, f08: bool) -> str:
    parameters = [one for one in function.parameters if one.name not in ("argc", "argv")
                  or not function.name.startswith("Init")]
    names = [one.name for one in parameters]
    lines = [declaration(function, one, f08) for one in parameters]
    specific = symbol + ("_f08" if f08 else "")
    if function.result != "int":
        unit = "function"
        result = "double precision" if function.result == "double" else "integer(MPI_ADDRESS_KIND)"
        lines.append(f"{result} :: {specific}")
    else:
        unit = "subroutine"
        if function.name != "Pcontrol":
            names.append("ierror")
            lines.append(f"integer{', optional' if f08 else ''}, intent(out) :: ierror")
    return "\n".join([f"interface {symbol if f08 else ''}",
                      f"{unit} {specific}({', '.join(names)})", "import", *lines, f"end {unit}",
                      "end interface"])


def interfaces(f08: bool) -> List[str]:
    return [interface(function, prefix + function.symbol, f08)
            for function in bound_functions() for prefix in ("", "P")
            if (function.part != "Old names" if f08 else "f08" not in function.name)]


def shared_names(f08: bool) -> List[str]:
    """Constants, special variables and callbacks, in a form that Fortran 77 has too."""
    lines = []
    numbers = {name: constant for name, constant in constants().items()
               if not name.startswith(("MPI_F_", "MPI_T_"))}
    others = {"STATUS_SIZE": 5, "SOURCE": 3, "TAG": 4, "ERROR": 5, "ADDRESS_KIND": 8,
              "OFFSET_KIND": 8, "COUNT_KIND": 8, "INTEGER_KIND": 4}
    for name, (kind, value) in [*numbers.items(),
                                *((f"MPI_{name}", ("int", n)) for name, n in others.items())]:
        # A string has no terminator here.
        value -= name.startswith("MPI_MAX_") and not name.startswith("MPI_MAX_INFO")
        if kind in HANDLES and f08:
            lines.append(f"type({kind}), parameter :: {name} = {kind}({value})")
        else:
            width = "(8)" if name == "MPI_DISPLACEMENT_CURRENT" else ""
            lines += [f"integer{width} {name}", f"parameter ({name}={value})"]
    for name in ("MPI_SUBARRAYS_SUPPORTED", "MPI_ASYNC_PROTECTS_NONBLOCKING"):
        lines += [f"logical {name}", f"parameter ({name}=.false.)"]
    for name, kind, old_shape, new_shape in SPECIAL_VARIABLES:
        kind = kind.replace("status", "type(MPI_Status)" if f08 else "integer")
        block = "/pollab" + name.replace("_", "").lower() + "/"
        lines += [f"{kind} MPI_{name}{new_shape if f08 else old_shape}",
                  f"common {block} MPI_{name}"]
    return lines + [f"external {name}" for name in CALLBACKS]


def header() -> str:
    lines = shared_names(f08=False)
    for function in bound_functions():
        result = {"double": "double precision", "MPI_Aint": "integer(8)"}.get(function.result)
        if result:
            names = f"{function.symbol}, P{function.symbol}"
            lines += [f"{result} {names}", f"external {names}"]
    return "\n".join(["! pollab's MPI interface, for fixed and free form.",
                      *(" " * 6 + line for line in lines)])


def sizeof_module() -> List[str]:
    names = [f"sizeof_{kind}_{size}" for kind, size in NUMBER_KINDS]
    lines = ["module pollab_mpi_sizeof", "private", "public :: MPI_Sizeof", "interface MPI_Sizeof",
             f"module procedure {', '.join(names)}", "end interface", "contains"]
    for name, (kind, size) in zip(names, NUMBER_KINDS):
        lines += [f"subroutine {name}(x, size, ierror)", f"{kind}({size}), intent(in) :: x(..)",
                  "integer, intent(out) :: size", "integer, optional, intent(out) :: ierror",
                  "size = storage_size(x) / 8", "if (present(ierror)) ierror = 0", "end subroutine"]
    return lines + ["end module"]


def handles_module() -> List[str]:
    lines = ["module pollab_mpi_handles", "private", "public :: operator(==), operator(/=)"]
    procedures = []
    for handle in HANDLES:
        lines += [f"type, public, bind(c) :: {handle}", "integer :: MPI_VAL", "end type"]
        for word, operator in (("same", "=="), ("other", "/=")):
            lines += [f"interface operator({operator})", f"module procedure {word}_{handle}",
                      "end interface"]
            procedures += [f"elemental logical function {word}_{handle}(a, b)",
                           f"type({handle}), intent(in) :: a, b",
                           f"{word}_{handle} = a%MPI_VAL {operator} b%MPI_VAL", "end function"]
    return [*lines, "type, public, bind(c) :: MPI_Status", "integer :: count_lo, count_hi",
            "integer :: MPI_SOURCE, MPI_TAG, MPI_ERROR", "end type", "contains", *procedures,
            "end module"]


def modules() -> str:
    sync = ["interface", "subroutine MPI_F_sync_reg(buf)", "!GCC$ ATTRIBUTES NO_ARG_CHECK :: buf",
            "type(*), dimension(*) :: buf", "end subroutine", "end interface"]
    return "\n".join([
        *sizeof_module(), *handles_module(),
        "module mpi", "use pollab_mpi_sizeof", "implicit none",
        *shared_names(f08=False), *interfaces(f08=False), *sync, "end module",
        "module mpi_f08", "use, intrinsic :: iso_c_binding, only: c_ptr", "use pollab_mpi_sizeof",
        "use pollab_mpi_handles", "implicit none", "private :: c_ptr", *shared_names(f08=True),
        (SOURCES / "callbacks.f90").read_text(), *interfaces(f08=True), *sync, "end module"])


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    for file, text in [("bindings.c", c_bindings()), ("mpif.h", header()),
                       ("modules.f90", modules())]:
        (folder / file).write_text(text + "\n")
