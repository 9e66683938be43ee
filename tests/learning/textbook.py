"""Q-learning straight from the textbook, sharing no code or random stream with the product."""

import numba
import numpy as np

FLOOR, MINE, LIGHTNING, GOAL, START, CLIFF = range(6)


def as_array(grid):
    return np.array([[".MLGSC".index(symbol) for symbol in row] for row in grid.symbols])


@numba.njit
def q_learning(tiles, seed, episodes, alpha, gamma, epsilon, decay, goal_reward):
    """Return the Q-table and each episode's return."""
    np.random.seed(seed)
    rows, columns = tiles.shape
    start = np.argwhere(tiles == START)[0]
    q, returns = np.zeros((rows, columns, 4)), np.zeros(episodes)
    for episode in range(episodes):
        row, column, left, done = start[0], start[1], tiles.copy(), False
        while not done:
            action = np.random.choice(np.where(q[row, column] == q[row, column].max())[0])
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
            target = reward if done else reward + gamma * q[r, c].max()
            q[row, column, action] += alpha * (target - q[row, column, action])
            returns[episode] += reward
            row, column = r, c
        epsilon = max(0.01, epsilon * decay)
    return q, returns
