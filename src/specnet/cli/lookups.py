"""The look-ups: `datasets`, `plugins`, `rule` and `schema`."""

import click

from specnet.cli import shell
from specnet.cli.terminal import say, show_diagnostics, show_json, show_table
from specnet.diagnostics.wording import quoted, suggestion


@shell.command()
@shell.json_option
def datasets(as_json: bool) -> None:
    """List the datasets that a spec can name as its source."""
    from specnet.hooks import Dataset
    from specnet.hooks.loading import built_in, installed

    plugins = [built_in(Dataset), *installed()]
    show_diagnostics(plugin.warning for plugin in plugins if plugin.warning)
    found = [
        {
            "name": one.name,
            "description": one.description,
            "package": plugin.package,
            "options": list(one.options.model_fields) if one.options else [],
        }
        for plugin in plugins
        for one in plugin.offers(Dataset)
    ]
    if as_json:
        show_json({"datasets": found})
        return
    for one in found:
        say(f"{one['name']} ({one['package']})")
        click.echo(click.wrap_text(str(one["description"]), 96, "    ", "    "))


@shell.command()
@shell.json_option
def plugins(as_json: bool) -> None:
    """List the installed plugins, what each adds, and any that fail to load."""
    from specnet import __version__
    from specnet.hooks import Block, Dataset, ReportFormat, Writer
    from specnet.hooks.loading import KINDS, Plugin, built_in, installed

    own = Plugin(
        "specnet",
        __version__,
        additions=[one for kind in KINDS for one in built_in(kind).additions],
    )
    found = [
        {
            "package": plugin.package,
            "version": plugin.version,
            "datasets": plugin.names(Dataset),
            "report_formats": plugin.names(ReportFormat),
            "blocks": plugin.names(Block),
            "writers": plugin.names(Writer),
            "error": plugin.warning and plugin.warning.message,
        }
        for plugin in [own, *installed()]
    ]
    if as_json:
        show_json({"plugins": found})
        return
    for entry in found:
        say(f"{entry['package']} {entry['version']}")
        for key in ("datasets", "report_formats", "blocks", "writers", "error"):
            if value := entry[key]:
                say(
                    f"    {key.replace('_', ' ')}: "
                    f"{', '.join(value) if isinstance(value, list) else value}"
                )


@shell.command()
@click.argument("code", required=False)
@shell.json_option
def rule(code: str | None, as_json: bool) -> None:
    """Explain an error or a warning, by code or name; or list them all."""
    from specnet.lint.running import all_rules

    rules = all_rules()
    chosen = [
        one for one in rules if code is None or code.casefold() in (one.code.casefold(), one.name)
    ]
    if not chosen:
        known = [name for one in rules for name in (one.code, one.name)]
        raise click.UsageError(f"there is no rule {quoted(code)}; {suggestion(code, known)}")
    if as_json:
        show_json({"rules": [vars(one) | {"severity": one.severity} for one in chosen]})
    elif code is None:
        show_table(
            ["code", "name", "severity"], ([one.code, one.name, one.severity] for one in rules)
        )
    else:
        [one] = chosen
        click.echo(f"{one.code} {one.name} ({one.severity})\n\n{click.wrap_text(one.text, 96)}")
        if one.severity == "warning":
            click.echo(f'\nTo silence it, write ignore = ["{one.code}"] under [lint].')


@shell.command()
def schema() -> None:
    """Print the spec's JSON Schema, for completion in editors."""
    from specnet.plugins.schema import installed_schema

    show_json(installed_schema())


COMMANDS = [datasets, plugins, rule, schema]
