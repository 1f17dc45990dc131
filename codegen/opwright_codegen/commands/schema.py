"""Print the JSON Schema of a spec, for completion and checks in an editor.

Save it, and name it on a spec's first line for yaml-language-server:

    # yaml-language-server: $schema=../schemas/spec.json
"""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--project", action="store_true", help="print that of opwright.yaml instead"
    )


def run(options: argparse.Namespace) -> int:
    from opwright_codegen.reader import keys
    from opwright_codegen.reader.schema import json_schema

    print(json_schema(keys.PROJECT if options.project else keys.SPEC), end="")
    return 0
