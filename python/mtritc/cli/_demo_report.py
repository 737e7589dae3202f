"""`mtritc demo --report`."""

from pathlib import Path

import numpy as np
import pandas as pd

from mtritc.cli import _evaluate
from mtritc.cli._outputs import check_output
from mtritc.cli._summary import say_read
from mtritc.cli.tables.examples import Examples


def soil_survey(rows: int = 400, seed: int = 0) -> Examples:
    """Made-up soil samples. A smelter spreads three of the metals, and the rock gives two."""
    rng = np.random.default_rng(seed)
    east, north = rng.uniform(0, 10, (2, rows))
    rock = rng.choice(["limestone", "marl", "sandstone"], rows)
    pH = rng.normal(6.2, 0.6, rows) + 0.8 * (rock == "limestone")
    clay = rng.uniform(5, 45, rows)
    plume = np.exp(-((east - 3.5) ** 2 + (north - 6) ** 2) / 14)
    held = plume * (1.4 + np.tanh(pH - 6.4))
    bedrock = clay / 30 + 0.7 * (rock == "marl")
    X = {
        "east (km)": east,
        "north (km)": north,
        "rock": pd.Categorical(rock),
        "land use": pd.Categorical(rng.choice(["forest", "meadow", "tillage"], rows)),
        "pH": np.where(rng.random(rows) < 0.03, np.nan, pH),
        "clay (%)": clay,
        "slope (°)": rng.gamma(2, 3, rows),
    }
    levels = {
        "Cd": 0.3 + 1.2 * held,
        "Pb": 25 + 70 * plume,
        "Zn": 40 + 45 * held + 15 * bedrock,
        "Ni": 8 + 14 * bedrock,
        "Co": 3 + 5 * bedrock,
        "Cu": 10 + 12 * plume + 6 * bedrock,
    }
    Y = {f"{metal} (mg/kg)": v * rng.lognormal(0, 0.08, rows) for metal, v in levels.items()}
    numbers = range(1, rows + 1)
    return Examples(pd.DataFrame(X, numbers), pd.DataFrame(Y, numbers))


def write_demo_report(path: Path) -> None:
    """Runs `mtritc evaluate --effort quick` on the survey."""
    check_output(path, "report")
    data = soil_survey()
    say_read("a made-up soil survey", data)
    _evaluate.run("A made-up soil survey", data, None, path, effort="quick")
