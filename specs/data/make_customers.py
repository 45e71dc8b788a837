"""Writes synthetic_customers.csv. No row describes a real person."""

from pathlib import Path

import numpy as np
import pandas as pd

ROWS = 600
REGIONS = {"east": 0, "north": 150, "south": -100, "west": 60}
PLANS = {"basic": 1.0, "plus": 1.3, "premium": 1.9}

random = np.random.default_rng(0)
table = pd.DataFrame(
    {
        "customer": [f"C{number:04}" for number in range(1, ROWS + 1)],
        "age": random.integers(18, 76, ROWS),
        "income": random.lognormal(10.8, 0.35, ROWS).round(-2).astype(int),
        "years_as_customer": random.integers(0, 16, ROWS),
        "region": random.choice(list(REGIONS), ROWS),
        "plan": random.choice(list(PLANS), ROWS, p=[0.5, 0.35, 0.15]),
    }
)
usual = 600 + 0.02 * table.income + 25 * table.years_as_customer - 0.6 * (table.age - 45) ** 2
spending = usual * table.plan.map(PLANS) + table.region.map(REGIONS) + random.normal(0, 90, ROWS)
table.assign(spending=spending.round(2)).to_csv(
    Path(__file__).with_name("synthetic_customers.csv"), index=False, lineterminator="\n"
)
