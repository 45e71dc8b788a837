"""Tables in and out: formats, downloads and writers. Cells are not yet typed here."""
