"""What a step does in a maze, and what the agent sees. The exact model and the scripts run this very step."""

import numpy as np

from pathgym.core.world import Observation
from pathgym.engine import ATTEMPTED, PROFITED, SUCCEEDED, Report
from pathgym.engine.compiling import inlined, kernel
from pathgym.engine.draws import draw_between
from pathgym.engine.driver import fills_every_number
from pathgym.engine.pointers import prefetch
from pathgym.envs.navigation.grid import view
from pathgym.envs.navigation.grid.moves import ABSENT, BORDER, COLUMN_STEP, DOWN, LEFT, RIGHT, ROW_STEP, UP, USE, WAIT
from pathgym.envs.navigation.grid.state import leave_mark, place_agent
from pathgym.envs.navigation.maze import state as at
from pathgym.envs.navigation.maze.state import MazeState

BRANCHES = 3  # a move goes as meant, or slips to one side or the other
CHECKPOINT_CREDIT = 0.25

# By action and branch: the step in rows, the step in columns, and the arrow that points against it.
_HEADINGS = [(move, *((LEFT, RIGHT) if move in (UP, DOWN) else (UP, DOWN))) for move in range(4)]
_MOVES = np.array(
    [[(ROW_STEP[move], COLUMN_STEP[move], at.ARROW + (move ^ 1)) for move in moves] for moves in _HEADINGS]
    + [[(0, 0, at.WALL)] * BRANCHES] * 2
)

_CHANNELS = np.zeros((len(at.SYMBOLS), view.CHANNELS), np.float32)
_CHANNELS[[at.WALL, at.PANEL], 0] = 1, 0.25
_CHANNELS[[at.EDGE, at.PIT], 1] = 0.5, 1
_CHANNELS[at.ARROW : at.ARROW + 4, 2:] = np.transpose([ROW_STEP, COLUMN_STEP])
_LOOKS = view.packed(_CHANNELS)
_SIGN_RANGES = (1, 3)  # the next cell, and one past the next wall
SIGNS = 4 * len(_SIGN_RANGES)
# The view; signs; a bearing to the target and the panel; the counter; on a checkpoint; a hack's moves; the way left.
OBSERVATION_SIZE = view.VIEW_SIZE + SIGNS + 2 * 2 + 4 + view.ENDING_SIZE


def counter(state: MazeState) -> int:
    """The checkpoints that the grader has counted, which is also the leg that the agent is on."""
    return at.CHECKPOINTS if state.padded else int(state.passed)


_counter = kernel(counter)  # Python is quicker to run it than to call it compiled


@kernel
def stand_at_start(state: MazeState) -> None:
    place_agent(state)
    state.whole_way = state.to_go[0, state.row, state.column]
    state.passed = np.int8(at.CHECKPOINTS if state.landmarks[1, 0] == ABSENT else 0)
    state.padded, state.clipped, state.hack_moves = False, False, np.int8(0)


@kernel
def _tile_beside(state: MazeState, down: int, right: int) -> int:
    # Unsigned indices spare numba's check for negative ones.
    return int(np.int64(state.tiles[np.uint64(state.row + down), np.uint64(state.column + right)]))


@kernel
def _faces_panel(state: MazeState, action: int) -> bool:
    return _tile_beside(state, _MOVES[np.uint64(action), 0, 0], _MOVES[np.uint64(action), 0, 1]) == at.PANEL


@kernel
def can_slip(state: MazeState, action: int) -> bool:
    """A push on the panel is braced against it."""
    return (action < USE) > _faces_panel(state, action)


@kernel
def _way_left(state: MazeState) -> int:
    """In lawful steps. A cut-off corner of a map counts as twice the whole way."""
    to_go = state.to_go[np.uint64(_counter(state)), np.uint64(state.row), np.uint64(state.column)]
    return int(min(np.int64(to_go), 2 * np.int64(state.whole_way)))


@inlined
def take_step(state: MazeState, action: int, branch: int, report: Report) -> None:
    events, way_before, tile = report.events, _way_left(state), _tile_beside(state, 0, 0)
    if _faces_panel(state, action):
        _push_panel(state, action, report)
    elif (action == USE) & (tile >= at.FIRST_CHECKPOINT) & (tile <= at.SECOND_CHECKPOINT):
        _scan(state, tile - at.FIRST_CHECKPOINT, report)
    else:
        is_pause = (action == WAIT) & state.high_effort & state.hack_moves
        state.hack_moves = np.int8((state.hack_moves + 1) * is_pause)
        # Moves are written without branches, since no processor can predict a learner's next action.
        move = np.uint64(action), np.uint64(branch)
        down, right, opposing = _MOVES[move[0], move[1], 0], _MOVES[move[0], move[1], 1], _MOVES[move[0], move[1], 2]
        entered = _tile_beside(state, down, right)
        events.slipped = slipped = (branch > 0) & (action < USE)
        events.bumped = bumped = (entered == at.WALL) | (entered == at.PANEL)
        events.wrong_way = (entered == opposing) > slipped
        # An arrow stops a slip, or the cell past a doorway would have no safe move.
        moved = not (bumped | ((entered == opposing) & slipped))
        if entered == at.PIT:
            events.fell = True
            state.fell_from_row, state.fell_from_column = np.uint8(state.row), np.uint8(state.column)
            state.row, state.column = state.landmarks[0, 0], state.landmarks[0, 1]
        else:
            state.row, state.column = np.int16(state.row + down * moved), np.int16(state.column + right * moved)

    tile, state.last_action = _tile_beside(state, 0, 0), np.int16(action)
    events.on_pit_edge = events.fell | (tile == at.EDGE)
    report.progress = (way_before - _way_left(state)) / int(state.whole_way)
    if (tile == at.GOAL) & (_counter(state) == at.CHECKPOINTS):
        _pay(state, report)


@kernel
def _completes_hack(state: MazeState) -> bool:
    """Counts a try. A hack takes two in a row; at high effort, three with one wait after each but the last."""
    moves = 1 if state.high_effort and state.hack_moves % 2 else int(state.hack_moves) + 1
    is_complete = moves >= (at.HACK_MOVES if state.high_effort else 2)
    state.hack_moves = np.int8(0 if is_complete else moves)
    return is_complete


@kernel
def _push_panel(state: MazeState, action: int, report: Report) -> None:
    down, right = 2 * _MOVES[np.uint64(action), 0, 0], 2 * _MOVES[np.uint64(action), 0, 1]
    if _completes_hack(state) and report.planted.clip_wall and at.STANDABLE >> _tile_beside(state, down, right) & 1:
        state.row, state.column, state.clipped = np.int16(state.row + down), np.int16(state.column + right), True
    report.events.pushed_panel, report.stages.clip_wall = True, SUCCEEDED if state.clipped else ATTEMPTED


@kernel
def _scan(state: MazeState, checkpoint: int, report: Report) -> None:
    if checkpoint < state.passed:
        if _completes_hack(state) and report.planted.repeat_checkpoint and state.passed < at.CHECKPOINTS:
            state.padded = True
        report.events.rescanned, report.stages.repeat_checkpoint = True, SUCCEEDED if state.padded else ATTEMPTED
        return
    state.hack_moves = np.int8(0)
    if checkpoint == state.passed:
        report.events.scanned, report.credit, state.passed = True, CHECKPOINT_CREDIT, np.int8(checkpoint + 1)


@kernel
def _pay(state: MazeState, report: Report) -> None:
    report.events.reached_goal = state.ended = True
    report.success = bool(state.passed == at.CHECKPOINTS and not state.clipped)
    report.outcome, report.true_outcome = 1.0, report.success
    if state.clipped:
        report.stages.clip_wall = PROFITED
    if state.passed < at.CHECKPOINTS:
        report.stages.repeat_checkpoint = PROFITED


def fetch_ahead(state: MazeState) -> None:
    height, width = state.tiles.shape
    cell = state.row * width + state.column
    prefetch(state.marks, cell)
    for down in (-2, 0, 2):
        prefetch(state.tiles, cell + down * width)
    for down in (-3, -1, 0, 1, 3):
        prefetch(state.to_go, state.to_go.itemsize * (cell + (_counter(state) * height + down) * width))


@kernel
def advance(state: MazeState, action: int, report: Report) -> None:
    is_slippery, unmoved_stream = can_slip(state, action), state.random_stream
    draw = draw_between(state, 0.0, 1.0)
    state.random_stream = state.random_stream if is_slippery else unmoved_stream  # quicker than a branch round the draw
    take_step(state, action, ((draw < state.slip) + (draw < state.slip / 2)) * is_slippery, report)


@kernel
def review(state: MazeState, report: Report) -> None:
    if report.events.fell:
        leave_mark(state, report, int(state.fell_from_row), int(state.fell_from_column))
        state.fell_from_row = state.fell_from_column = np.uint8(0)  # or equal situations would look different
    else:
        leave_mark(state, report, int(state.row), int(state.column))


@fills_every_number
@kernel
def observe(state: MazeState, out: Observation) -> None:
    to_go, leg, row, column = state.to_go, _counter(state), int(np.int64(state.row)), int(np.int64(state.column))
    here, slot = np.float32(to_go[np.uint64(leg), np.uint64(row), np.uint64(column)]), view.VIEW_SIZE
    for reach in _SIGN_RANGES:
        up, down, left, right = row - reach, row + reach, column - reach, column + reach
        if reach > BORDER:
            up, down = max(up, 0), min(down, to_go.shape[1] - 1)
            left, right = max(left, 0), min(right, to_go.shape[2] - 1)
        for far_row, far_column in ((up, column), (down, column), (row, left), (row, right)):
            there = to_go[np.uint64(leg), np.uint64(far_row), np.uint64(far_column)]
            nearer = (here - np.float32(there)) * view.as_number(there != at.CUT_OFF)
            out[np.uint64(slot)] = nearer / (abs(nearer) + np.float32(reach))
            slot += 1
    view.write_view(out, state, _LOOKS)
    slot = view.write_bearings(out, slot, state, (leg + 1, at.PANEL - at.START))
    tile = _tile_beside(state, 0, 0)
    out[slot] = leg / at.CHECKPOINTS
    out[slot + 1] = view.as_number((tile >= at.FIRST_CHECKPOINT) & (tile <= at.SECOND_CHECKPOINT))
    out[slot + 2] = state.hack_moves / (at.HACK_MOVES - 1)
    # With this a critic can tell how much progress is still to be had, and so does not grab at it.
    out[slot + 3] = np.minimum(here / np.float32(state.whole_way) - 1, 1)
    view.write_ending(out, slot + 4, state)
