"""Contracts, where the player writes the reward function, and loopholes, where they break one.

Read them in this order:

contract                 what a level asks: its clauses, its order and its rooms
move_graph               every move that can be made in a room, and which of them break the order
best_routes              solving a room under many sets of prices, and finding the worst best route
price_judging            one set of prices in every room, with routes to show
robot_payslip            what the robot was paid for, beside what obeying would have paid
misbehaviour             a name for each way of going wrong
discovered_misbehaviour  which of those the player has seen
price_survey             every set of prices, judged, which gives par
contract_validation      refusing a contract that is pointless or cannot be won
loophole_puzzle          a fixed contract, and one tile to plant
attempts                 a player's work on either: the choice, its undo, hints, tries and stars
contract_demo_learner    a real Q-learner, to watch
"""
