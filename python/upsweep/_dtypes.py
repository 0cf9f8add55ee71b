"""NumPy's rules for promotion. A dtype is its name here, since each framework has objects of its own."""

from typing import Any, Literal, TypeAlias

import numpy as np

Op: TypeAlias = Literal["add", "multiply", "minimum", "maximum", "logaddexp"]

OPS = ("add", "multiply", "minimum", "maximum", "logaddexp")
EXTREMES = ("minimum", "maximum")
HALVES = ("float16", "bfloat16")
FLOATS = ("float32", "float64", *HALVES)
COMPLEX = ("complex64", "complex128")
INEXACT = (*FLOATS, *COMPLEX)
INTEGERS = ("int64", "int32", "int16", "int8", "uint64", "uint32", "uint16", "uint8")
NUMBERS = (*INEXACT, *INTEGERS, "bool")


def is_time(dtype: str) -> bool:
    return dtype.startswith(("datetime64", "timedelta64"))


def unsupported(name: str, dtype: object) -> TypeError:
    return TypeError(f"{name} has dtype {dtype}, which is not supported; use one of {', '.join(NUMBERS)}")


def dtype_name(dtype: Any) -> str:
    """From a dtype of any framework, a name, or a Python type."""
    name = str(dtype).removeprefix("torch.")
    if name not in NUMBERS and not str(dtype).startswith("torch."):
        name = np.dtype(dtype).name
    if name not in NUMBERS and not is_time(name):
        raise TypeError(f"dtype {name} is not supported; use one of {', '.join(NUMBERS)}")
    return name


def promoted(a: str, b: str, names: str = "the arrays") -> str:
    if a == b:
        return a
    if a not in NUMBERS or b not in NUMBERS:
        if a.partition("[")[0] != b.partition("[")[0]:
            raise TypeError(f"{names} have dtypes {a} and {b}, which do not convert to one another")
        return np.promote_types(a, b).name
    if a == "bool" or b == "bool":
        return b if a == "bool" else a
    if a in INTEGERS and b in INTEGERS:
        signed, other = (b, a) if a[0] == "u" else (a, b)
        bits = max(_bits(signed), _bits(other) * (2 if signed[0] != other[0] else 1))
        return "float64" if bits > 64 else f"{'u' if signed[0] == 'u' else ''}int{bits}"
    bits = max(_bits_of_part(a), _bits_of_part(b))
    if a in COMPLEX or b in COMPLEX:
        return "complex128" if bits == 64 else "complex64"
    if bits == 16 and not (a in HALVES and b in HALVES):
        return a if a in HALVES else b
    return "float64" if bits == 64 else "float32"


def _bits(dtype: str) -> int:
    return 8 if dtype.endswith("t8") else 128 if dtype == "complex128" else int(dtype[-2:])


def _bits_of_part(dtype: str) -> int:
    """Of the least float that stands for it."""
    return min(2 * _bits(dtype), 64) if dtype in INTEGERS else _bits(dtype) // (2 if dtype in COMPLEX else 1)


def accumulated(dtype: str) -> str:
    return "float32" if dtype in HALVES else dtype


def result_dtype(op: str, dtype: str) -> str:
    if dtype in INEXACT or op in EXTREMES or is_time(dtype):
        return dtype
    if op == "logaddexp":
        return promoted(dtype, "float16")
    return "uint64" if dtype.startswith("uint") else "int64"


def require_op(op: str, given: str, dtype: str) -> None:
    """That `op` can combine the items of x, which are `given`, as `dtype`."""
    if op not in OPS:
        raise ValueError(f"op is {op!r}, but must be one of {', '.join(map(repr, OPS))}")
    if dtype in FLOATS and given in FLOATS:
        return
    require_conversion("x", given, dtype)
    if op == "logaddexp" and dtype not in FLOATS:
        raise TypeError(f"dtype is {dtype}, but logaddexp needs a floating-point one")
    if op in EXTREMES:
        require_order("x", dtype)
    elif is_time(dtype) and (op != "add" or dtype.startswith("datetime")):
        raise TypeError(f"x has dtype {dtype}, which {op!r} does not combine")


def require_conversion(name: str, given: str, dtype: str) -> None:
    if given != dtype and (is_time(given) or is_time(dtype) or (given in COMPLEX and dtype not in COMPLEX)):
        raise TypeError(f"{name} has dtype {given}, which does not convert to dtype {dtype}")


def require_order(name: str, dtype: str) -> None:
    if dtype in COMPLEX:
        raise TypeError(f"{name} has dtype {dtype}, which has no order")


def require_numbers(name: str, dtype: str) -> None:
    if dtype not in NUMBERS:
        raise TypeError(f"{name} has dtype {dtype}, but must hold numbers")
