"""From a spec and its table to a Plan. Stages raise errors; warnings are `specnet.lint`'s."""
