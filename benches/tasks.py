"""Write the fitting tasks as `<task>_train.csv` and `<task>_test.csv`.

The seed changes the analytic functions, the sample points and the splits. The tasks
cortex, climate and wind read real data from the folder in MSINO_TEST_DATA.
"""

import argparse
import os
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

EARTH_RADIUS, EARTH_ROTATION, GRAVITY = 6.371e6, 7.2921e-5, 9.80665
CORTEX_MESH = "cortex/pial_left.gii.gz"

Array = NDArray[Any]
Table = dict[str, Array]
Split = tuple[Table, Table]


class Task(NamedTuple):
    """A task that has been written to files."""

    name: str
    train: Path
    test: Path

    def fit_command(self, msino: str, out: Path, max_time: float) -> list[object]:
        """Return the `msino fit` command for the CPU, without tuning flags."""
        command: list[object] = [msino, "fit", self.train, "--out", out]
        if self.name == "fronts":
            command += ["--on", "sphere"]
        elif self.name == "cortex":
            command += ["--on", data_file(CORTEX_MESH)]
        return [*command, "--device", "cpu", "--max-time", max_time]


def data_file(name: str) -> Path:
    """Locate a file of real data."""
    if "MSINO_TEST_DATA" not in os.environ:
        sys.exit(f"set MSINO_TEST_DATA to the folder that holds {name}")
    return Path(os.environ["MSINO_TEST_DATA"], name)


def read_gifti(name: str) -> Any:
    """Read the arrays of a GIFTI data file."""
    import nibabel

    return nibabel.load(data_file(name)).agg_data()


def read_grid(name: str, latitude: str, longitude: str, *variables: str) -> list[Array]:
    """Read each cell's latitude and longitude, then the variables, from a netCDF file."""
    import netCDF4

    with netCDF4.Dataset(data_file(name)) as file:
        lat, lon = np.meshgrid(file[latitude][:], file[longitude][:], indexing="ij")
        fields = [np.asarray(file[variable][:], float) for variable in variables]
    return [np.asarray(lat, float).ravel(), np.asarray(lon, float).ravel(), *fields]


def columns(names: str, array: Array) -> Table:
    """Name an array's columns."""
    return dict(zip(names.split(), array.T, strict=True))


def rows(table: Table, index: Array) -> Table:
    """Select rows."""
    return {name: column[index] for name, column in table.items()}


def split(table: Table, train_count: int, seed: int) -> Split:
    """Shuffle the rows and part them into training and test rows."""
    order = np.random.default_rng([seed, 1]).permutation(len(table["u"]))
    return rows(table, order[:train_count]), rows(table, order[train_count:])


def fronts(seed: int) -> Split:
    """A smooth field on the sphere with steep fronts; exact gradients."""
    rng = np.random.default_rng(seed)
    waves, phases = rng.normal(size=(24, 3)) * 3, rng.uniform(0, 6.28, 24)
    x = rng.normal(size=(22048, 3))
    x /= np.linalg.norm(x, axis=1, keepdims=True)
    angle, gain = x @ waves.T + phases, 2 / 12**0.5
    u = np.tanh(gain * np.sin(angle).sum(1))
    gradient = gain * (1 - u**2)[:, None] * (np.cos(angle) @ waves)
    gradient -= x * (x * gradient).sum(1, keepdims=True)
    return split(
        columns("x y z u du_dx du_dy du_dz", np.c_[x, u, gradient]), 2048, seed
    )


def rigid_body(seed: int, train_count: int, reach: float) -> Split:
    """Energy of a charged six-site body among twelve fixed sites; exact torques and forces."""
    rng = np.random.default_rng(seed)
    body, sites = rng.normal(size=(6, 3)), rng.normal(size=(12, 3))
    body /= np.linalg.norm(body, axis=1, keepdims=True)
    sites *= 1.8 / np.linalg.norm(sites, axis=1, keepdims=True)
    charge = np.outer(rng.normal(size=6), rng.normal(size=12))
    rotation = Rotation.from_quat(rng.normal(size=(train_count + 20000, 4)))
    matrix, shift = rotation.as_matrix(), rng.uniform(-reach, reach, (len(rotation), 3))
    gap = (np.einsum("nij,aj->nai", matrix, body) + shift[:, None])[:, :, None] - sites
    squared = (gap**2).sum(-1) + 0.25
    u = (charge / np.sqrt(squared) + squared**-3).sum((1, 2))
    per_site = ((-charge / squared**1.5 - 6 / squared**4)[..., None] * gap).sum(2)
    turning = np.cross(body, np.einsum("nji,naj->nai", matrix, per_site)).sum(1)
    table = columns(
        "qx qy qz qw u du_drx du_dry du_drz", np.c_[rotation.as_quat(), u, turning]
    )
    if reach:
        table |= columns("tx ty tz du_dtx du_dty du_dtz", np.c_[shift, per_site.sum(1)])
    return split(table, train_count, seed)


def cortex(seed: int) -> Split:
    """Cortical thickness in mm on `CORTEX_MESH`, with the medial wall left out."""
    thickness = read_gifti("cortex/thick_left.gii.gz").astype(float)
    vertex = np.flatnonzero(thickness > 0)
    return split({"vertex": vertex, "u": thickness[vertex]}, len(vertex) * 4 // 5, seed)


def climate(seed: int) -> Split:
    """Two-metre air temperature on a 94 x 192 grid; values only."""
    lat, lon, t = read_grid("climate/t2m_gaussian.nc", "lat", "lon", "T")
    return split({"lat": lat, "lon": lon, "u": t.ravel()}, len(lat) * 4 // 5, seed)


def wind(seed: int) -> Split:
    """500 hPa height in m at 200 stations, with the wind as a noisy gradient (m per radian)."""
    lat, lon, *fields = read_grid(
        "climate/eraint_uvz.nc", "latitude", "longitude", "z", "u", "v"
    )
    z, eastward, northward = (field[0, 1].ravel() for field in fields)
    scale = 2 * EARTH_ROTATION * np.sin(np.radians(lat)) * EARTH_RADIUS / GRAVITY
    table = {"lat": lat, "lon": lon, "u": z / GRAVITY}
    table |= {"du_deast": scale * northward, "du_dnorth": -scale * eastward}
    return split(rows(table, (abs(lat) > 20) & (abs(lat) < 70)), 200, seed)


TASKS: dict[str, Callable[[int], Split]] = {
    "fronts": fronts,
    "torque": lambda seed: rigid_body(seed, 4096, 0),
    "docking": lambda seed: rigid_body(seed, 16384, 0.4),
    "climate": climate,
    "cortex": cortex,
    "wind": wind,
}


def write_tasks(folder: Path, names: Iterable[str], seed: int) -> list[Task]:
    """Write the named tasks into a folder."""
    folder.mkdir(parents=True, exist_ok=True)
    tasks = [
        Task(name, folder / f"{name}_train.csv", folder / f"{name}_test.csv")
        for name in names
    ]
    for task in tasks:
        for path, table in zip(
            (task.train, task.test), TASKS[task.name](seed), strict=True
        ):
            cells = np.column_stack(list(table.values()))
            np.savetxt(path, cells, "%.12g", ",", header=",".join(table), comments="")
    return tasks


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    write_tasks(arguments.folder, TASKS, arguments.seed)
