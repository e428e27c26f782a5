"""The study of klDMP against other Q-learners."""

from blocks.formatting import interval, results, table


def study(world):
    """For each algorithm and ablation, its test runs."""
    groups = {}
    for row in results("kldmp")["rows"]:
        if (row["stage"], row["world"]) == ("test", world):
            groups.setdefault(", ".join(filter(None, (row["algo"], row["ablation"]))), []).append(row)
    return groups


def comparison(world):
    columns = {
        "collisions in training": ("training_collisions", 1, 0),
        "test: success, %": ("success", 100, 1),
        "test: collisions an episode": ("collisions", 1, 3),
        "test: all violations an episode": ("violations", 1, 2),
    }
    rows = [
        [name, *(interval([scale * row[key] for row in each], digits) for key, scale, digits in columns.values())]
        for name, each in study(world).items()
    ]
    return table([world, *columns], rows)


def chosen(_):
    def setting(row):
        return ", ".join([*(f"`{key}={value}`" for key, value in row["settings"].items()), row["mode"]])

    maze, rover = study("Maze"), study("Rover")
    rows = [[name, setting(maze[name][0]), setting(rover[name][0])] for name in maze if "," not in name]
    return table(["chosen by tuning", "Maze", "Rover"], rows)
