"""`[data]` and `[split]`: where the table comes from, and which rows do what."""

import codecs
import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from specnet.spec.base import Cell, Fraction, Natural, Section, invalid

WHITESPACE = "whitespace"
SOURCE_KEYS = ("source", "path", "files")


def _separator(text: str) -> str:
    mark = {"tab": "\t", "\\t": "\t"}.get(text, text)
    if mark != WHITESPACE and (len(mark) != 1 or not mark.isascii() or mark in '"\r\n\0'):
        raise invalid(
            "a separator is one ASCII character", f'use ",", ";", "\\t" or "{WHITESPACE}"'
        )
    return mark


def _text_encoding(name: str) -> str:
    try:
        "".encode(codecs.lookup(name).name)
    except LookupError, ValueError:
        raise invalid(
            f'"{name}" is not a text encoding', 'use a name such as "utf-8" or "cp1252"'
        ) from None
    return name


Checksum = Annotated[str, Field(pattern=r"^[0-9a-fA-F]{64}$")]


class Reading(Section):
    """How to read a file. Whatever is left out is detected."""

    separator: Annotated[str, AfterValidator(_separator)] | None = Field(
        None, description='The character between fields, or "whitespace" for aligned text.'
    )
    decimal: Literal[".", ","] | None = Field(None, description="The decimal mark.")
    text_encoding: Annotated[str, AfterValidator(_text_encoding)] | None = Field(
        None, description='The encoding of a text file, such as "cp1252".'
    )
    skip_rows: Natural | None = Field(None, description="Lines to skip at the top of the file.")
    names: list[str] | None = Field(
        None, min_length=1, description="Column names, in place of a header."
    )
    sheet: str | Natural | None = Field(
        None, description="A workbook's sheet, by name or by position from 0."
    )

    def reading(self, **otherwise: Any) -> Reading:
        """The reading options alone, with `otherwise` where they are left out."""
        given = {
            name: value
            for name, value in self
            if name in Reading.model_fields and value is not None
        }
        return Reading(**otherwise | given)


class File(Section):
    """One of several files to join end to end."""

    path: str = Field(description="A file, a glob or a URL.")
    sha256: Checksum | None = Field(None, description="The file's checksum. A URL needs one.")
    add: dict[str, Cell] = Field({}, description="Constant columns to add to this file's rows.")


class Data(Reading):
    """The table: one of `source`, `path` and `files`, and how to read it."""

    source: str | None = Field(None, description="A dataset's name, from `specnet datasets`.")
    options: dict[str, Any] = Field({}, description="The dataset's own options.")
    path: str | None = Field(
        None, description="A file, a folder of Parquet or Feather files, a glob or a URL."
    )
    sha256: Checksum | None = Field(None, description="The file's checksum. A URL needs one.")
    files: list[File] | None = Field(None, min_length=1, description="Files to join end to end.")
    missing_values: list[Cell] = Field([], description="Values that mark a gap in any column.")

    @property
    def paths(self) -> list[str]:
        """Every file, folder, glob and URL that it names."""
        return list(filter(None, [self.path, *(file.path for file in self.files or ())]))


class Split(Section):
    """Which rows train the model, which steer its training, and which only score it."""

    test: Fraction | datetime.datetime | datetime.date = Field(
        0.2, description="The share of all rows to test on or, by time, the first test date."
    )
    validation: Fraction = Field(0.2, description="The share of the other rows to validate on.")
    seed: Natural = Field(0, description="Seeds the split alone.")
    method: Literal["random", "stratified", "group", "time", "column"] | None = Field(
        None, description="Left out, specnet chooses one that does not flatter, and says why."
    )
    by: str | None = Field(None, description="The column that holds the group, time or part.")
    group_duplicates: bool = Field(
        False, description="Keep rows with equal features on one side of every cut."
    )
    stratify: bool = Field(
        False, description="In a group split, also keep the first category target's proportions."
    )

    @model_validator(mode="after")
    def _keys_suit_the_method(self) -> Self:
        if self.method in ("group", "column") and self.by is None:
            raise invalid(f"a {self.method} split needs `by`", 'name its column: by = "…"')
        if self.by is not None and self.method not in ("group", "time", "column"):
            raise invalid("`by` needs a method", 'add method = "group", "time" or "column"')
        if self.group_duplicates and self.method in ("time", "column"):
            message = f"a {self.method} split cannot move rows to keep duplicates together"
            raise invalid(message, "remove `group_duplicates`")
        if self.stratify and self.method != "group":
            raise invalid("`stratify` is for a group split", 'use method = "stratified"')
        if isinstance(self.test, datetime.date) and (self.method != "time" or self.by is None):
            raise invalid("a test date needs a time column", 'use method = "time" with by = "…"')
        return self
