"""`:name` parameters in a PostgreSQL query. SQLite reads them itself."""

import re

_TOKENS = re.compile(
    r"""
      \b[Ee]'(?:[^'\\]|\\.|'')*'            # a string with backslash escapes
    | '[^']*' | "[^"]*"                     # a string; a quoted name
    | \$(?P<tag>(?:[^\W\d]\w*)?)\$.*?\$(?P=tag)\$
    | --[^\n]* | /\*.*?\*/
    | ::+                                   # a cast
    | [\w$]+:*                              # a word, or the start of a slice such as [1:n]
    | :(?P<name>[^\W\d]\w*)
    """,
    re.VERBOSE | re.DOTALL,
)


def for_psycopg(query: str) -> str:
    """With `%(name)s` for each `:name` outside strings, quoted names and comments."""
    return _TOKENS.sub(
        lambda token: f"%({token['name']})s" if token["name"] else token[0],
        query.replace("%", "%%"),
    )
