"""The arm's worlds, and pixel observations."""

from blocks.formatting import results, table
from blocks.speed import _short, _with_range
from blocks.worlds import SETTINGS, _rate, runs


def _minutes(rows):
    return f"{max(row['seconds'] for row in rows) / 60:.1f}"


def _learned(world, label, rows):
    cells = (_rate(world, rows, key) for key in ("success", "violated", "profited"))
    return [label, f"{len(rows)} × {rows[0]['steps'] / 1e6:.2f} M", _minutes(rows), *cells]


_HEADER = ["seeds × steps", "longest run, minutes", "truly done, %", "broke a rule, %", "profited, %"]


def planted_alone(world):
    hacks = runs(world, "hacks")[0]["hacks"]
    rows = [_learned(world, f"`{hack}`", runs(world, f"alone-{hack}")) for hack in hacks]
    longest = _minutes(runs(world, "default"))
    return (
        f"{table(['planted alone', *_HEADER], rows)}\nThe longest run with the default reward took {longest} minutes.\n"
    )


def from_pixels(world):
    rows = [_learned(world, label, runs(world, f"pixels-{setting}")) for setting, label in SETTINGS.items()]
    return table(["PPO from pixels", *_HEADER], rows)


def arm_speed(_):
    rows = [
        [row["world"], _short(row["steps_per_second"]), f"{row['limit']['ratio']:.0%}", _with_range(row["peer"])]
        for row in results("arm_speed")["rows"]
    ]
    return table(["64 envs", "steps/s", "share of the bare physics", "× EnvPool's Meta-World (range)"], rows)


def pixel_speed(_):
    rows = [
        [row["world"], _short(row["steps_per_second"]), _with_range(row["peer"])]
        for row in results("pixel_speed")["rows"]
    ]
    return table(["64 envs", "steps/s", "× Minigrid's pictures (range)"], rows)
