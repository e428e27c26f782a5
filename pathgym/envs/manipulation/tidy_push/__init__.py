"""TidyPush: push a puck to a target, round a vase and a marked zone."""
