"""Every key of a spec and of a project file. The reader and the JSON Schema both use this."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeAlias, get_args

from opwright_codegen.languages.plugin import Option
from opwright_codegen.languages.registry import BUILT_IN_TARGETS, LANGUAGES
from opwright_runtime.language import dtypes
from opwright_runtime.language.combining import COMBINERS
from opwright_runtime.language.signature import NEEDS, AttrType

FORMAT = 1
BACKENDS = ("numpy", "numba", "cupy")
ATTR_TYPES: tuple[AttrType, ...] = get_args(AttrType)
SCALAR_TYPES = ("int", "float", "bool", "string")


@dataclass(frozen=True)
class Leaf:
    kind: str  # `text`, `flag`, `integer` or `anything`
    words: tuple[str, ...] = ()  # for an editor to offer


@dataclass(frozen=True)
class ListOf:
    """A list. Its one item may also stand alone."""

    item: "Value"


@dataclass(frozen=True)
class ByName:
    value: "Value"


@dataclass(frozen=True)
class Key:
    doc: str
    value: "Value"
    required: bool = False


@dataclass(frozen=True, eq=False)
class Section:
    noun: str
    keys: Mapping[str, Key]


# A tuple holds alternatives.
Value: TypeAlias = "Leaf | ListOf | ByName | Section | tuple[Value, ...]"

TEXT, FLAG, ANYTHING = Leaf("text"), Leaf("flag"), Leaf("anything")
_DTYPE = Leaf("text", (*dtypes.ALL, *dtypes.SETS))
_DTYPES = ListOf(_DTYPE)
_DOC = Key("What it is, in Markdown.", TEXT)
_FORMAT = Key("The version of the language that this file is written in.", Leaf("integer"))

ARGUMENT_NAMING = Section("a target's names", {"name": Key("Its name in this target.", TEXT)})
OP_NAMING = Section(
    "a target's names",
    {
        "name": Key("The name of the function or class.", TEXT),
        "group": Key("Its module, sub-package or header.", TEXT),
        "aliases": Key("Further names, each a `Name` or a `group.Name`.", ListOf(TEXT)),
        "hidden": Key("Keeps it out of Java's `Ops`, or of Python's group modules.", FLAG),
        "skip": Key("Leaves the op out of Java or C++.", FLAG),
    },
)


def _option(option: Option) -> Key:
    values: dict[str, Value] = {"flag": FLAG, "references": ByName(TEXT)}
    return Key(option.doc, values.get(option.kind, Leaf("text", option.choices)))


def _namings(shared: Section, place: str = "") -> dict[str, Key]:
    """A key for each language that has something to say in this place."""
    namings = {}
    for name, plugin in LANGUAGES.items():
        own = {key: _option(x) for key, x in plugin.options.items() if place in x.places}
        section = Section(f"the {name} section", {**shared.keys, **own}) if own else shared
        if section.keys:
            namings[name] = Key(f"What is particular to the {name} target.", section)
    return namings


TYPE_VARIABLE = Section(
    "a type variable",
    {
        "one_of": Key("The dtypes and sets that it allows.", _DTYPES),
        "default": Key("Its dtype when nothing else says.", ANYTHING),
        "promote": Key(
            "Casts its inputs to a common dtype. Give a dtype to say where integers go.",
            (FLAG, _DTYPE),
        ),
        "doc": _DOC,
        **_namings(ARGUMENT_NAMING),
    },
)
REQUIREMENT = Section(
    "a requirement",
    {
        "rule": Key(
            "A condition, such as `k <= n`, or in `values` a value rule.", TEXT, required=True
        ),
        "message": Key("Advice for a caller who breaks it.", TEXT),
    },
)
_RULES = ListOf((TEXT, REQUIREMENT))
_ARGUMENT = {
    "type": Key(
        "A dtype, a set, a type variable, `list(T)`, `mixed(Ts)` or an opaque type. "
        "For an output, also a dtype rule such as `real_of(T)`.",
        _DTYPE,
        required=True,
    ),
    "shape": Key("A shape rule, such as `(n, *rest)`.", TEXT),
    "optional": Key("Whether it may be absent.", FLAG),
    "length": Key("A name for the length of a list. For an output, any rule.", TEXT),
    "loose": Key("Whether it passes between Python and the kernel as it is, unchecked.", FLAG),
    "stored": Key("A name for the number of entries that an opaque value stores.", TEXT),
    "doc": _DOC,
}
OUTPUT = Section(
    "an output",
    {
        **_ARGUMENT,
        "present_if": Key("The condition on the attrs under which it is there.", TEXT),
        "view": Key("Whether it may share memory with an input.", FLAG),
        **_namings(ARGUMENT_NAMING, "output"),
    },
)
INPUT = Section(
    "an input",
    {
        **_ARGUMENT,
        "default": Key("A scalar or nested lists, for when the caller gives none.", ANYTHING),
        "values": Key("Value rules, such as `sorted` or `index(n)`, and conditions.", _RULES),
        "or_scalar": Key("Whether a scalar may stand for a vector of one value.", FLAG),
        "weak": Key("Whether a Python scalar reaches the kernel as it is.", FLAG),
        "reference": Key("Whether the kernel writes to it.", FLAG),
        "needs": Key("What the kernel needs of its memory.", ListOf(Leaf("text", NEEDS))),
        **_namings(ARGUMENT_NAMING),
    },
)
_ATTR_SPELLINGS = (
    *ATTR_TYPES,
    *(f"list({name})" for name in ATTR_TYPES if name != "value"),
    *(f"one_or_list({name})" for name in SCALAR_TYPES),
    *("axis(x)", "axes(x)"),
)
ATTR = Section(
    "an attr",
    {
        "type": Key(
            "The kind of value.",
            Leaf("text", _ATTR_SPELLINGS),
            required=True,
        ),
        "default": Key("Its value when the caller gives none.", ANYTHING),
        "optional": Key("Whether it may be left out although it has no default.", FLAG),
        "nullable": Key("Whether a caller may make it absent although it has a default.", FLAG),
        "loose": Key("Whether a Python caller's value reaches the kernel as it is.", FLAG),
        "kernel_default": Key("Whether a loose attr's default is the kernel's own.", FLAG),
        "one_of": Key("The values that it may have.", ListOf(ANYTHING)),
        "values": Key("Conditions, such as `k >= 1`, and value rules.", _RULES),
        "doc": _DOC,
        **_namings(ARGUMENT_NAMING),
    },
)
KERNEL = Section(
    "a kernel",
    {
        "function": Key("A `package.module:function`.", TEXT, required=True),
        "when": Key("The dtypes that it serves, by type variable.", ByName(_DTYPES)),
    },
)
KERNELS = Section(
    "a kernel", {name: Key(f"The {name} backend's kernel.", (TEXT, KERNEL)) for name in BACKENDS}
)
GRADIENT = Section(
    "a gradient",
    {
        "op": Key("The op that computes it.", TEXT),
        "function": Key("The `module:function` that computes it, or that calls that op.", TEXT),
        "exact": Key("`false`, or a condition, if it is not always the derivative.", (FLAG, TEXT)),
    },
)
COMBINE = Section(
    "the way to combine results",
    {
        "over": Key("The size along which inputs may be cut into chunks.", TEXT, required=True),
        "by": Key(
            "How the chunks' results combine: a word, or a `module:object`.",
            Leaf("text", COMBINERS),
            required=True,
        ),
        "keep": Key("The sizes along which the output is cut as the inputs are.", ListOf(TEXT)),
    },
)
TENSOR = Section(
    "a tensor",
    {
        "data": Key("A scalar or nested lists.", ANYTHING),
        "dtype": Key("Its dtype.", _DTYPE),
        "shape": Key("Its shape, where the data cannot show it.", ListOf(Leaf("integer"))),
    },
)
_CALL = {
    "args": Key("Inputs and attrs by name.", ByName(ANYTHING)),
    "types": Key("Pins type variables.", ByName(_DTYPES)),
}
_OUTPUTS = Key("The expected outputs by name.", ByName(ANYTHING))
_OTHER_OP = Key("Another op's name.", TEXT, required=True)
RESULT = Section(
    "another op's result",
    {"op": _OTHER_OP, **_CALL, "output": Key("Which output, if it has several.", TEXT)},
)
READING = Section(
    "the reading of an opaque output", {"op": _OTHER_OP, **_CALL, "outputs": _OUTPUTS}
)
EXAMPLE = Section(
    "an example",
    {
        "doc": _DOC,
        **_CALL,
        "outputs": _OUTPUTS,
        "tolerance": Key("By what share a float may differ from the one expected.", ANYTHING),
        "refused": Key(
            "`true` if the call must be refused, or words of the message.", (FLAG, TEXT)
        ),
    },
)
MATCHES = ("position", "value", "row")
PANEL = Section(
    "a sparse tensor in a picture",
    {
        "indices": Key("The position of each entry or, with `offsets`, its column.", TEXT),
        "offsets": Key("Where each row starts, and then where the last one ends.", TEXT),
        "values": Key("The value of each entry.", TEXT),
        "shape": Key("The dense shape.", TEXT),
        "csr": Key("An opaque matrix, to be drawn with its three CSR arrays.", TEXT),
    },
)
PICTURE = Section(
    "a picture",
    {
        "from": Key("The inputs to draw.", ListOf((TEXT, PANEL)), required=True),
        "to": Key("The outputs to draw.", ListOf((TEXT, PANEL)), required=True),
        "ids": Key("The input that gives each row's segment.", TEXT),
        "offsets": Key("The input that gives where each segment starts and ends.", TEXT),
        "indices": Key("The input that chooses the rows which go into segments.", TEXT),
        "labels": Key("The output that gives the id of each output row.", TEXT),
        "match": Key("What entries of one colour have in common.", Leaf("text", MATCHES)),
    },
)
OP = Section(
    "an op",
    {
        "summary": Key("What the op does, in one sentence.", TEXT, required=True),
        "description": Key("The details, in Markdown.", TEXT),
        "group": Key("Its Python module, Java sub-package and C++ header. May be dotted.", TEXT),
        "types": Key("Type variables.", ByName((_DTYPES, TYPE_VARIABLE))),
        "inputs": Key("Tensors and opaque values that it takes, in order.", ByName(INPUT)),
        "attrs": Key("Values that are fixed when the op is built, in order.", ByName(ATTR)),
        "outputs": Key("What it returns, in order.", ByName(OUTPUT)),
        "requires": Key("Conditions on several arguments.", _RULES),
        "kernel": Key(
            "A `package.module:function`, a call of one, or one per backend.", (TEXT, KERNELS)
        ),
        "backends": Key("The only backends that run the kernel.", ListOf(Leaf("text", BACKENDS))),
        "shape_function": Key("A `module:function` that gives the output shapes.", TEXT),
        "draw": Key("`false` if `opwright test` may run only its examples.", FLAG),
        "gradient": Key("Another op's name, a `module:function`, or both.", (TEXT, GRADIENT)),
        "combine": Key("How results on chunks of the inputs combine, for Dask.", COMBINE),
        "elementwise": Key("Whether it works on each position of its broadcast inputs.", FLAG),
        "pure": Key("Whether the same arguments always give the same result.", FLAG),
        "independent": Key(
            "The sizes along which it treats each position on its own, for `vmap`.", ListOf(TEXT)
        ),
        "other_names": Key("Its names in other libraries, for the site's search.", ListOf(TEXT)),
        "keywords": Key("Words and phrases by which the site's search finds it.", ListOf(TEXT)),
        "deprecated": Key("What to use instead, in Markdown.", TEXT),
        "examples": Key("Calls that are shown and run in each language.", ListOf(EXAMPLE)),
        "picture": Key("A diagram for the docs, drawn from the first example.", PICTURE),
        "family": Key("One set of `$parameters` per op.", ListOf(ByName(ANYTHING))),
        **_namings(OP_NAMING, "op"),
    },
)
SPEC = Section("a spec", {"format": _FORMAT, "ops": Key("The ops, by name.", ByName(OP))})

RUNTIMES = ("installed", "bundled")
TARGET = Section(
    "a target",
    {
        "output": Key("The folder that it writes.", TEXT),
        "templates": Key("A folder of your own templates.", TEXT),
        "builtin": Key("Whether `templates` overrides a built-in target, and is no new one.", FLAG),
    },
)
OPAQUE_TYPE = Section(
    "an opaque type",
    {"class": Key("Its Python class, as `module:Class`.", TEXT, required=True), "doc": _DOC},
)
BACKEND = Section(
    "a backend",
    {
        "primitives": Key("The `module:object` that kernels take before their inputs.", TEXT),
        "checks": Key("Faster value checks: a `module:object` that is a `ValueChecks`.", TEXT),
    },
)
PROJECT_BACKENDS = Section(
    "the backends", {name: Key(f"What the {name} backend brings.", BACKEND) for name in BACKENDS}
)
LICENSE = Section(
    "a license",
    {
        "name": Key("Its name, such as `Apache-2.0`.", TEXT, required=True),
        "url": Key("Where its text is.", TEXT),
    },
)
DEVELOPER = Section(
    "a developer",
    {
        "name": Key("The name of the person or team.", TEXT, required=True),
        "id": Key("Their user name in the repository.", TEXT),
        "email": Key("Their address.", TEXT),
        "url": Key("Their home page.", TEXT),
        "organization": Key("Where they work.", TEXT),
        "organization_url": Key("Its home page.", TEXT),
    },
)
SCM = Section(
    "a repository",
    {
        "url": Key("Where to browse it.", TEXT, required=True),
        "connection": Key("How to read it. `scm:git:` and the url by default.", TEXT),
        "developer_connection": Key("How to write to it, in the same form.", TEXT),
    },
)
ACCEPTED_BREAK = Section(
    "an accepted break",
    {
        "rule": Key("The name of a rule of `diff`, or several.", ListOf(TEXT), required=True),
        "op": Key("The op's old name, or several. A project's change has none.", ListOf(TEXT)),
        "reason": Key("Why callers are broken on purpose.", TEXT, required=True),
    },
)
COLORS = ("red", "orange", "yellow", "green", "teal", "blue", "indigo", "purple", "pink", "gray")
SITE = Section(
    "the site",
    {
        "title": Key("What heads every page. The project's name by default.", TEXT),
        "logo": Key("An image in the project's folder, which is also the site's icon.", TEXT),
        "color": Key("That of links and highlights, such as '#0b7285'.", Leaf("text", COLORS)),
        "repository": Key("Where to browse the project's files. `scm` by default.", TEXT),
        "css": Key("Stylesheets in the project's folder, which follow ours.", ListOf(TEXT)),
        "redirects": Key("For each page that has gone from docs/, the one to go to.", ByName(TEXT)),
    },
)
PROJECT = Section(
    "a project file",
    {
        "format": _FORMAT,
        "name": Key("The project's name.", TEXT, required=True),
        "version": Key("The project's version.", TEXT),
        "description": Key("What the project is, in one sentence.", TEXT),
        "url": Key("The project's home page.", TEXT),
        "licenses": Key("Its licenses.", ListOf((TEXT, LICENSE))),
        "developers": Key("Who makes it.", ListOf((TEXT, DEVELOPER))),
        "scm": Key("Its source repository.", (TEXT, SCM)),
        "site": Key("How `opwright docs` presents it.", SITE),
        "specs": Key("The folder of specs. `opdefs` by default.", TEXT),
        "output": Key("The folder of generated files. `generated` by default.", TEXT),
        **{
            key.name: Key(key.doc, TEXT, required=bool(key.placeholder))
            for key in (plugin.package_key for plugin in LANGUAGES.values())
        },
        "targets": Key(
            "What to generate, and where.", (ListOf(Leaf("text", BUILT_IN_TARGETS)), ByName(TARGET))
        ),
        **_namings(Section("", {}), "project"),
        "runtime": Key(
            "`bundled` copies the runtime into the package, which then needs no opwright.",
            Leaf("text", RUNTIMES),
        ),
        "pure": Key("Whether its ops are pure, unless they say otherwise.", FLAG),
        "opaque_types": Key("Values that are not tensors, by name.", ByName(OPAQUE_TYPE)),
        "backends": Key("Each backend's primitives and value checks.", PROJECT_BACKENDS),
        "accepted_breaks": Key("Those that `opwright diff` lets pass.", ListOf(ACCEPTED_BREAK)),
    },
)
