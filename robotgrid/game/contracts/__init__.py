"""Contracts, where the player writes the reward function, and loopholes, where they break one.

Read them in this order:

contract       what a level asks: its clauses, its order and its rooms
room_graph     every move that can be made in a room, and which of them break the order
best_routes    solving a room under many sets of prices at once, and finding the worst best route
judging        one set of prices in every room, with routes to show
payslip        what it did beside what was wanted, in sums
misbehaviour   a name for each way of going wrong, which `gallery` keeps
par            every set of prices, judged
loophole       a fixed contract, and one tile to plant
attempts       a player's work on either: the choice, its undo, hints, tries and stars
room_learner   a real Q-learner, to watch
"""
