"""The classes that generated code refers to, and how one file spells them."""

from collections.abc import Callable, Collection, Iterable
from typing import TypeAlias

from opwright_runtime.language import dtypes

# Gives the spelling of a class, from its qualified name or the simple one that is listed here.
Use: TypeAlias = Callable[[str], str]


def tensor_class(dtype: str) -> str:
    return f"T{dtype.capitalize()}"


_PACKAGES = {
    "java.lang": "Boolean Class Deprecated Double Float Iterable Long Number Object Override "
    "String",
    "java.util": "Iterator List",
    "org.opwright": "ConcreteFunction EagerSession ExecutionEnvironment GraphOperation "
    "Literals OpDefinition OpLibrary Operand Operation Output RawOpOptions Tensor",
    "org.opwright.ndarray": "Shape",
    "org.opwright.op": "Builtins Op RawOp RawOpInputs Scope",
    "org.opwright.op.annotation": "Endpoint Operator",
    "org.opwright.op.core": "Constant Placeholder",
    "org.opwright.proto": "DataType",
    "org.opwright.types": " ".join(map(tensor_class, dtypes.ALL)),
    "org.opwright.types.family": "TFloating TIntegral TNumber TType",
}
KNOWN = {name: f"{package}.{name}" for package, text in _PACKAGES.items() for name in text.split()}


def simple_name(name: str) -> str:
    """The `Use` for text that is only shown."""
    return name.rpartition(".")[2]


class Imports:
    """A `Use` that imports a class if its simple name is free, and otherwise qualifies it."""

    def __init__(
        self, package: str = "", declared: Iterable[str] = (), siblings: Collection[str] = ()
    ) -> None:
        """`declared` are the file's nested classes and type variables, which hide any other."""
        self._package = package
        self._siblings = siblings
        self._owners = dict.fromkeys(declared, "")
        self._spellings: dict[str, str] = {}

    def __call__(self, name: str) -> str:
        if name not in self._spellings:
            qualified, simple = KNOWN.get(name, name), simple_name(name)
            free = self._owners.setdefault(simple, qualified) == qualified
            self._spellings[name] = simple if free else qualified
        return self._spellings[name]

    def needed(self) -> list[str]:
        return sorted(
            qualified
            for simple, qualified in self._owners.items()
            if qualified not in ("", f"{self._package}.{simple}")
            and (qualified != f"java.lang.{simple}" or simple in self._siblings)
        )
