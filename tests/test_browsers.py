"""The checks that pages are held to can fail, in each browser."""

from browsers import PHONE, overflow, serious_faults, wrapped_numbers

FAULTY = """<!doctype html><html lang="en"><title>Faults</title>
<style>
  @media print { p { width: 2em; overflow-wrap: anywhere; } }
  @media (prefers-color-scheme: dark) { div { width: 500px; color: #111; background: #000; } }
</style>
<body style="margin: 0"><p>1,234,567</p><div>Words</div>"""


def test_faults_are_found_only_in_the_media_that_have_them(show, tmp_path):
    (path := tmp_path / "faulty.html").write_text(FAULTY)
    found = {}
    for media in ("light", "dark", "print"):
        page = show(path.as_uri(), PHONE, media)
        rules = [fault.partition(":")[0] for fault in serious_faults(page)]
        found[media] = (overflow(page), wrapped_numbers(page), rules)
    assert found == {
        "light": (0, [], []),
        "dark": (110, [], ["color-contrast"]),
        "print": (0, ["1,234,567"], []),
    }
