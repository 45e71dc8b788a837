"""Many fits of one table: cross-validation and tuning, here or on a cluster."""
