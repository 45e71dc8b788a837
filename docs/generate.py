"""Writes the reference pages from the code. With --check, fails if any is out of date."""

import json
import sys
from pathlib import Path
from typing import get_args

import click
from pydantic.json_schema import models_json_schema

from specnet.blocks import specnet_layers
from specnet.cli import specnet
from specnet.lint.running import all_rules
from specnet.records.report import Report
from specnet.runs import layout
from specnet.runs.manifest import FORMAT, Manifest
from specnet.runs.start import Start
from specnet.spec import (
    columns,
    data,
    layers,
    losses,
    model,
    optimizers,
    root,
    schedules,
    train,
    weights,
)
from specnet.spec.base import Choice
from specnet.spec.metrics import SUITED

NOTE = "<!-- Written by docs/generate.py. Run `make docs` in place of editing it. -->"
TABLES = {
    "Top level": root.Spec,
    "`[data]`": data.Data,
    "An item of `data.files`": data.File,
    "An entry of `[columns]`": columns.ColumnSpec,
    "A column's `keep`": columns.Keep,
    "`[defaults]`": columns.Defaults,
    "`[split]`": data.Split,
    "An entry of `[model.inputs]`": model.InputSpec,
    "An entry of `[model.outputs]`": model.OutputSpec,
    "`[train]`": train.Train,
    "`[report]`": root.Reports,
    "`[lint]`": root.Lint,
    "`[tune]`": root.Tune,
    "An entry of `[tune.space]`": root.Dimension,
}
CHOICES = {
    "Models": model.Model,
    "Encodings": columns.Encoding,
    "Rules for missing values": columns.GapRule,
    "Layers": layers.Layer,
    "Initialisers": weights.KernelInitializer,
    "Regularisers": weights.Regularizer,
    "Losses": losses.Loss,
    "Optimisers": optimizers.Optimizer,
    "Learning-rate schedules": schedules.LearningRate,
    "Callbacks": train.Callback,
}


def default_of(field):
    if field.is_required():
        return "required"
    is_plain = isinstance(field.default, str | int | float)
    return f"`{json.dumps(field.default)}`" if is_plain else ""


def description_of(field):
    inner = [
        note.description
        for member in get_args(field.annotation)
        for note in get_args(member)
        if hasattr(note, "description")
    ]
    return field.description or next(filter(None, inner), "")


def key_table(fields):
    rows = [
        f"| `{field.alias or name}` | {default_of(field)} | {description_of(field)} |"
        for name, field in fields.items()
    ]
    return ["| key | default | meaning |", "|---|---|---|", *rows, ""] if rows else []


def spec_page():
    lines = [
        "# Spec reference",
        "",
        "Every key. [The spec](spec.md) explains how they work together.",
        "",
    ]
    for title, section in TABLES.items():
        lines += [f"## {title}", "", *key_table(section.model_fields)]
    for title, annotated in CHOICES.items():
        kinds = [
            kind
            for kind in get_args(get_args(annotated)[0])
            if isinstance(kind, type) and issubclass(kind, Choice) and kind.names()
        ]
        shared = {
            name: field
            for name, field in kinds[0].model_fields.items()
            if name != "type"
            and all(
                name in kind.model_fields and kind.model_fields[name].default == field.default
                for kind in kinds
            )
        }
        lines += [
            f"## {title}",
            "",
            *(["Each of them takes:", "", *key_table(shared)] if shared else []),
        ]
        for kind in kinds:
            own = {
                name: field
                for name, field in kind.model_fields.items()
                if name not in ("type", *shared)
            }
            names = " or ".join(f"`{name}`" for name in kind.names())
            lines += [
                f"**{names}**{f': {kind.__doc__}' if kind.__doc__ else ''}",
                "",
                *key_table(own),
            ]
    lines += ["## Blocks", "", "Each is written as a layer is. A plugin may add more.", ""]
    for block in specnet_layers():
        fields = block.options.model_fields
        lines += [f"**`{block.name}`**: {block.description}", "", *key_table(fields)]
    lines += [
        "## Activations",
        "",
        ", ".join(f"`{name}`" for name in get_args(layers.ActivationName)),
        "",
        "## Metrics",
        "",
    ]
    return lines + [
        f"- For {kind}: {', '.join(f'`{name}`' for name in names)}"
        for kind, names in SUITED.items()
    ]


def commands_page():
    lines = [
        "# Command reference",
        "",
        "[Runs and results](runs.md) has the exit codes and the keys of `--json`.",
    ]
    parent = click.Context(specnet, info_name="specnet", terminal_width=96)
    for name, command in specnet.commands.items():
        lines += [
            "",
            f"## {name}",
            "",
            "```text",
            command.get_help(click.Context(command, parent, name)),
            "```",
        ]
    return lines


def rules_page():
    lines = [
        "# Rules",
        "",
        "`specnet validate` and `specnet train` report these, and `specnet rule CODE` prints "
        "one. A code never changes its meaning. "
        "Errors stop the command. Warnings (W) stop it only under `validate --strict`, and "
        "`[lint]` can `ignore` them by code or name.",
    ]
    return lines + [
        line for rule in all_rules() for line in ("", f"## {rule.code} {rule.name}", "", rule.text)
    ]


def run_format():
    """The JSON Schema of a run's three documents, without the prose that no reader depends on."""

    def bare(node):
        if not isinstance(node, dict | list):
            return node
        if isinstance(node, list):
            return list(map(bare, node))
        return {
            key: bare(value)
            for key, value in node.items()
            if key not in ("title", "description") or isinstance(value, dict)
        }

    documents = {layout.MANIFEST: Manifest, layout.FINDINGS: Report, layout.START: Start}
    refs, schema = models_json_schema([(model, "validation") for model in documents.values()])
    files = {name: refs[model, "validation"] for name, model in documents.items()}
    title = f"specnet run, format {FORMAT}"
    return json.dumps({"title": title, "properties": files} | bare(schema), indent=1) + "\n"


def main():
    pages = {"spec-reference.md": spec_page, "commands.md": commands_page, "rules.md": rules_page}
    texts = {name: "\n".join([NOTE, "", *page()]) + "\n" for name, page in pages.items()}
    for name, text in (texts | {"run-format.schema.json": run_format()}).items():
        path = Path(__file__).with_name(name)
        if "--check" not in sys.argv:
            path.write_text(text, encoding="utf-8")
        elif path.read_text(encoding="utf-8") != text:
            sys.exit(f"docs/{name} is out of date: run `make docs`")


if __name__ == "__main__":
    main()
