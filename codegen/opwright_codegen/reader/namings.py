"""Reads what a spec or a project file says for one language: names, and its own options."""

from opwright_codegen import model
from opwright_codegen.languages.plugin import Option
from opwright_codegen.languages.registry import LANGUAGES
from opwright_codegen.reader import keys
from opwright_codegen.reader.fields import Reader
from opwright_codegen.reader.nodes import Node


def read_namings(
    reader: Reader, fields: dict[str, Node], owner: keys.Section
) -> dict[str, model.Naming]:
    """`fields` are those of the section `owner`."""
    namings = {}
    for language, plugin in LANGUAGES.items():
        if node := fields.get(language):
            section = owner.keys[language].value
            assert isinstance(section, keys.Section)
            given = reader.fields(node, section)
            aliases = [reader.name(x, dotted=True) for x in reader.words(given.get("aliases"))]
            if plugin.cannot_skip and reader.flag(given.get("skip")):
                reader.error(given["skip"], plugin.cannot_skip)
            options = {
                name: _setting(reader, option, given[name])
                for name, option in plugin.options.items()
                if name in given
            }
            namings[language] = model.Naming(
                name=reader.optional_name(given.get("name")),
                group=reader.optional_name(given.get("group"), dotted=True),
                aliases=tuple(filter(None, aliases)),
                skip=bool(reader.flag(given.get("skip"))),
                hidden=bool(reader.flag(given.get("hidden"))),
                options={name: x for name, x in options.items() if x.value is not None},
                location=node.location,
            )
    return namings


def _setting(reader: Reader, option: Option, node: Node) -> model.Setting:
    if option.kind == "references":
        each = {
            key.text: model.Setting(reference, key.location)
            for key, value in reader.entries(node)
            if (reference := reader.reference(value))
        }
        return model.Setting(each, node.location)
    if option.kind == "flag":
        return model.Setting(reader.flag(node), node.location)
    if option.kind == "module":
        return model.Setting(reader.module(node), node.location)
    text = reader.choice(node, option.choices) if option.choices else reader.text(node)
    return model.Setting(text, node.location)
