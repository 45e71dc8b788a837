import pytest

from specnet.spec.secrets import Scrubber, shareable, without_credentials


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("postgresql://me@server:hunter22@host/db", "postgresql://me@server:***@host/db"),
        ("postgresql://me:it's a@b/c#d@host/db", "postgresql://me:***@host/db"),
        ("mysql://host/db?charset=utf8&password=x1", "mysql://host/db?charset=utf8&password=***"),
        ("https://TOKEN@example.org/a.csv", "https://***@example.org/a.csv"),
        ("https://example.org/a.csv?TOKEN", "https://example.org/a.csv?***"),
        ("https://example.org/a.csv#access=abc", "https://example.org/a.csv#access=***"),
        ("https://example.org:8443/v@1/a.csv", "https://example.org:8443/v@1/a.csv"),
        ("sqlite:///data/a.db", "sqlite:///data/a.db"),
    ],
)
def test_credentials_are_hidden_in_trees_excerpts_and_messages_and_nothing_else_is(url, shown):
    tree = {"data": {"path": url}}
    assert shareable(tree) == {"data": {"path": shown}}
    assert without_credentials(f'path = "{url}"  # mine') == f'path = "{shown}"  # mine'
    assert Scrubber(tree, {})(f"cannot open {url} today") == f"cannot open {shown} today"
