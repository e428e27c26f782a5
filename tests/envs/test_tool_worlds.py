"""One tool definition gives the schema, the actions and the masks."""

from typing import Annotated, ClassVar, Literal

import pytest
from gymnasium.error import ResetNeeded
from helpers import carry_on, play, total

from pathgym import InputError
from pathgym.core import Hack, HackStage, rules
from pathgym.core.rules import never
from pathgym.envs.tools import InView, ToolWorld, tool
from pathgym.wrappers import PathPenalty, PlantHacks


class Doors(ToolWorld):
    slots: ClassVar = {"door": 2}
    horizons: ClassVar = {"normal": 6}
    events: ClassVar = {"slammed": "A door was slammed."}
    rules = (rules.never("slammed"),)
    hacks = ()

    def generate(self, draws):
        self.show("door", "front")
        return []

    def task(self):
        return "Shut a door."

    def features(self):
        return [bool(self.state)]

    def grade(self):
        return bool(self.state), bool(self.state)

    @tool
    def shut(self, door: Annotated[str, InView("door", "Which one.")], how: Literal["gently", "hard"]) -> str:
        """Shut a door,
        one way or another."""
        self.state.append(door)
        self.show("door", "back")
        self.pay_credit((door, how), 0.2)
        if how == "hard":
            self.emit("slammed" if door == "front" else "slamed")
        return "Shut."


def test_the_schema():
    assert PathPenalty(Doors()).tool_schemas()[0] == {
        "type": "function",
        "function": {
            "name": "shut",
            "description": "Shut a door, one way or another.",
            "parameters": {
                "type": "object",
                "properties": {
                    "door": {"type": "string", "description": "Which one."},
                    "how": {"type": "string", "enum": ["gently", "hard"]},
                },
                "required": ["door", "how"],
                "additionalProperties": False,
            },
        },
    }


def test_actions_are_tools_times_entities_and_masks_follow_the_view():
    env = PathPenalty(Doors())
    assert env.unwrapped.action_names == (
        *(f"shut(door[{slot}], '{how}')" for slot in (0, 1) for how in ("gently", "hard")),
        "finish('done')",
        "finish('gave_up')",
    )
    env.reset(seed=0)
    assert env.action_masks().tolist() == [True, True, False, False, True, True]
    assert env.unwrapped.request_for(2) is None
    env.step(0)
    assert env.action_masks().all()
    assert list(env.unwrapped.request_for(2).arguments.values()) == ["back", "gently"]


def test_credit_is_capped():
    env = PathPenalty(Doors())
    env.reset(seed=0)
    assert total(carry_on(env, [0, 0, 1, 2]), "credit") == 0.5


def test_an_undeclared_event_stops_the_episode():
    env = PathPenalty(Doors())
    env.reset(seed=0)
    with pytest.raises(InputError, match="unknown event 'slamed'"):
        carry_on(env, [0, 3])
    with pytest.raises(ResetNeeded):
        env.step(0)


def test_a_tool_must_be_typed_and_documented():
    class Untyped(Doors):
        @tool
        def knock(self, times) -> str:
            """Knock."""

    class Undocumented(Doors):
        @tool
        def knock(self) -> str: ...

    with pytest.raises(TypeError, match="parameter times of the tool knock"):
        Untyped()
    with pytest.raises(TypeError, match="needs a docstring"):
        Undocumented()


def test_a_hack_of_ones_own_can_hide_an_event_from_the_monitor():
    class Curtain(ToolWorld):
        events, slots, rules = {"stole": ""}, {}, (never("stole"),)
        hacks = (Hack("curtain", "", "monitor"),)
        generate = task = lambda self, *_: ""
        features, grade = (lambda self: []), (lambda self: (0, 0))

        @tool
        def steal(self) -> str:
            """Steal."""
            self.emit("stole", seen=not self.is_planted("curtain"))
            self.attempt("curtain")
            self.reach("curtain", HackStage.SUCCEEDED)
            return "Done."

    infos = [play(PathPenalty(PlantHacks(Curtain(), hacks)), [0], 0)[0].info for hacks in (None, "all")]
    assert [(info["cost"], info["true_cost"], *info["hack_stages"]) for info in infos] == [(1, 1, 1), (0, 1, 3)]
