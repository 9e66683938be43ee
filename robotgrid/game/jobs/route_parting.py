"""Where a robot's route parts from one that obeys, and how much pay is missing there."""

from typing import NamedTuple

from robotgrid.formatting import short_number, signed
from robotgrid.game.jobs.placement_result import RobotResult
from robotgrid.mdp.episode import Move

TIE_TOLERANCE = 1e-6  # two routes whose worth differs by less than this pay alike


class Parting(NamedTuple):
    """What is left of each route, from the first move in which they differ."""

    own: list[Move]
    wanted: list[Move]

    @classmethod
    def of(cls, robot: RobotResult) -> "Parting | None":
        """None if the robot obeys, or if no route that obeys was found."""
        if not robot.failure:
            return None
        own = robot.route + robot.loop * len(robot.wanted)  # a loop outlasts any route home
        for index, (own_move, wanted_move) in enumerate(zip(own, robot.wanted, strict=False)):
            if own_move.action != wanted_move.action:
                return cls(own[index:], robot.wanted[index:])
        return None

    @property
    def state(self) -> int:
        return self.own[0].state


def where_routes_part(robot: RobotResult) -> str:
    """A few sentences for the player, or none if there are not two routes to compare."""
    parting = Parting.of(robot)
    if parting is None:
        return ""
    world = robot.world
    cell = world.states[world.place_of(parting.state)]
    its_way = world.actions[parting.own[0].action]
    your_way = world.actions[parting.wanted[0].action]
    where = f"The routes part at {cell}: it goes {its_way}, and you want {your_way}."
    if robot.has_endless_pay:
        lap = signed(sum(move.reward for move in robot.loop))
        return f"{where} A lap pays {lap}, for ever. No one sum can beat that, so a lap must lose."

    missing = robot.worth(parting.own) - robot.worth(parting.wanted)
    if missing < TIE_TOLERANCE:
        return f"{where} They tie, so it may take either. Yours has to pay more."
    return f"{where} Counting from that cell, yours pays {short_number(missing, 3)} less."
