"""Writes the classes of the Java runtime that differ only in types. `make generate` runs it."""

from dataclasses import dataclass
from pathlib import Path

import jinja2

_TEMPLATES = Path(__file__).resolve().parent
RUNTIME = _TEMPLATES.parent / "java" / "org" / "opwright"
NOTICE = "// Generated from runtime/java-templates. Do not edit."


@dataclass(frozen=True)
class Primitive:
    name: str
    boxed: str
    dtype: str | None  # of a constant that is made of such values

    @property
    def title(self) -> str:
        return self.name.title()

    @property
    def tensor(self) -> str | None:
        return self.dtype and f"T{self.dtype.title()}"

    @property
    def nio(self) -> str:
        return "ByteBuffer" if self.name == "boolean" else f"{self.title}Buffer"


BOOLEAN = Primitive("boolean", "Boolean", "bool")
BYTE = Primitive("byte", "Byte", "uint8")
SHORT = Primitive("short", "Short", None)
INT = Primitive("int", "Integer", "int32")
LONG = Primitive("long", "Long", "int64")
FLOAT = Primitive("float", "Float", "float32")
DOUBLE = Primitive("double", "Double", "float64")
NUMBERS = (BYTE, SHORT, INT, LONG, FLOAT, DOUBLE)
STRING = Primitive("String", "String", "string")


@dataclass(frozen=True)
class Dtype:
    name: str
    value: Primitive
    family: str

    @property
    def tensor(self) -> str:
        return f"T{self.name.title()}"


DTYPES = (
    Dtype("bool", BOOLEAN, "TType"),
    Dtype("int8", BYTE, "TIntegral"),
    Dtype("int16", SHORT, "TIntegral"),
    Dtype("int32", INT, "TIntegral"),
    Dtype("int64", LONG, "TIntegral"),
    Dtype("uint8", BYTE, "TIntegral"),
    Dtype("uint16", SHORT, "TIntegral"),
    Dtype("uint32", INT, "TIntegral"),
    Dtype("uint64", LONG, "TIntegral"),
    Dtype("bfloat16", FLOAT, "TFloating"),
    Dtype("float16", FLOAT, "TFloating"),
    Dtype("float32", FLOAT, "TFloating"),
    Dtype("float64", DOUBLE, "TFloating"),
    Dtype("complex64", FLOAT, "TType"),
    Dtype("complex128", DOUBLE, "TType"),
    Dtype("qint8", BYTE, "TNumber"),
    Dtype("qint16", SHORT, "TNumber"),
    Dtype("qint32", INT, "TNumber"),
    Dtype("quint8", BYTE, "TNumber"),
    Dtype("quint16", SHORT, "TNumber"),
)
_WRITTEN_ONCE = (
    "internal/BufferValues",
    "ndarray/NdArrays",
    "ndarray/StdArrays",
    "ndarray/buffer/DataBuffers",
    "op/Builtins",
)


def render() -> dict[Path, str]:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    primitives = (BOOLEAN, *NUMBERS)
    environment.globals |= {
        "primitives": primitives,
        "numbers": NUMBERS,
        "literals": [x for x in (*primitives, STRING) if x.dtype],
        "tensors": sorted([*(x.tensor for x in DTYPES), "TString"]),
        "ranks": range(1, 5),
    }
    files = {}

    def add(path: str, template: str, **context: object) -> None:
        text = environment.get_template(f"{template}.java.jinja").render(context)
        files[RUNTIME / f"{path}.java"] = f"{NOTICE}\n{text}"

    for path in _WRITTEN_ONCE:
        add(path, path.rpartition("/")[2])
    for x in primitives:
        add(f"ndarray/{x.title}NdArray", "NdArray", x=x)
        add(f"ndarray/buffer/{x.title}DataBuffer", "DataBuffer", x=x)
    for dtype in DTYPES:
        add(f"types/{dtype.tensor}", "Tensor", dtype=dtype, x=dtype.value)
    return files


if __name__ == "__main__":
    for file, source in render().items():
        if not file.exists() or file.read_bytes() != source.encode():
            file.write_bytes(source.encode())
