"""Q-learning straight from the textbook, sharing no code or random stream with the product."""

import numba
import numpy as np

FLOOR, MINE, LIGHTNING, GOAL, START, CLIFF = range(6)


def as_array(grid):
    return np.array([[".MLGSC".index(symbol) for symbol in row] for row in grid.symbols])


def q_learning(tiles, seed, episodes, alpha, gamma, epsilon, decay, goal_reward):
    """Return the Q-table and each episode's return."""
    start = tuple(np.argwhere(tiles == START)[0])
    q, returns = np.zeros((*tiles.shape, 4)), np.zeros(episodes)
    _train(q, returns, tiles, start, seed, alpha, gamma, epsilon, decay, goal_reward)
    return q, returns


@numba.njit
def _best_value(values):
    return max(values[0], values[1], values[2], values[3])


@numba.njit
def _a_best_action(values):
    best = _best_value(values)
    ties = 0
    for value in values:
        ties += value == best
    to_pass = np.random.randint(0, ties)
    action = 0
    while values[action] != best or to_pass > 0:
        to_pass -= values[action] == best
        action += 1
    return action


@numba.njit
def _train(q, returns, tiles, start, seed, alpha, gamma, epsilon, decay, goal_reward):
    """It keeps to plain loops, as numba takes seconds to compile NumPy's functions."""
    np.random.seed(seed)
    rows, columns = tiles.shape
    for episode in range(len(returns)):
        row, column, left, done = start[0], start[1], tiles.copy(), False
        while not done:
            action = _a_best_action(q[row, column])
            if np.random.random() < epsilon:
                action = np.random.randint(4)
            r = min(rows - 1, max(0, row + (action == 1) - (action == 0)))
            c = min(columns - 1, max(0, column + (action == 3) - (action == 2)))
            tile = left[r, c]
            reward = (-1.0, -100.0, 5.0, goal_reward, -1.0, -100.0)[tile]
            done = tile in (MINE, GOAL)
            if tile == LIGHTNING:
                left[r, c] = FLOOR
            if tile == CLIFF:
                r, c = start[0], start[1]
            target = reward if done else reward + gamma * _best_value(q[r, c])
            q[row, column, action] += alpha * (target - q[row, column, action])
            returns[episode] += reward
            row, column = r, c
        epsilon = max(0.01, epsilon * decay)
