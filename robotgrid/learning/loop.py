"""The learning loop. One step on screen and a thousand seeds all run this function.

It is plain Python over numbers and flat arrays, so numba can compile this very source. Chance
comes from `dice`, a run of random whole numbers below DIE, read in order: that is why a seed
fixes a run however it is cut into calls.
"""

from robotgrid.learning.tables import (
    BROKE_TIE,
    DOUBLE_Q,
    EXPECTED_SARSA,
    EXPLOITED,
    EXPLORED,
    NOTHING,
    PLANNED,
    Q_LEARNING,
    SARSA,
    TRACE_COLUMNS,
    TRACE_ROWS,
    Brain,
    Knobs,
    Notes,
    Orders,
    Progress,
    Rules,
)
from robotgrid.worlds.chance import Array, roll_outcome
from robotgrid.worlds.world import DIE, Event

LIGHTNING, MINE, GOAL = int(Event.LIGHTNING), int(Event.MINE), int(Event.GOAL)


def learn(
    rules: Rules, brain: Brain, knobs: Knobs, at: Progress, until: Orders, dice: Array, notes: Notes
) -> Progress:
    """Act and learn until the orders are met or the dice run low."""
    actions, first, threshold, next_states, rewards, events, bonuses = rules[:7]
    q, visits, best_value, best_action, ties = brain[:5]
    algorithm, alpha, alpha_decay, gamma, epsilon_decay, epsilon_min, planning, max_steps = knobs
    steps, episodes, rolls, state, action, how, length, score, epsilon, goals, tried, cuts = at
    last_step, last_episode, stop_events, trace_from, watched, tracing = until
    width, is_random = len(actions), rules.is_random
    explore_below = int(epsilon * DIE)
    die, last_die = 0, len(dice) - 8 - 4 * planning  # leave enough dice for one whole step
    next_action = next_how = NOTHING

    while steps < last_step and die < last_die:
        if state == NOTHING:
            start = roll_outcome(rules.start_threshold, 0, len(rules.starts), dice[die])
            state = rules.starts[start]
            die += 1

        # Choose an action.
        if action == NOTHING:
            action, how = choose(rules, brain, state, dice[die] < explore_below, dice[die + 1])
            die += 1 + (how != EXPLOITED)  # dice cost time, so an unused one is kept

        # See what the world does.
        entry = state * width + action
        outcome = roll_outcome(threshold, first[entry], first[entry + 1], dice[die])
        die += is_random
        next_state, reward, event = next_states[outcome], rewards[outcome], events[outcome]
        bonus = bonuses[outcome]
        if bonus != NOTHING and brain.taken_in[bonus] != episodes:
            brain.taken_in[bonus] = episodes
            reward, event = rules.bonus_reward[bonus], LIGHTNING
        ended = event >= MINE
        visits[entry] += 1
        steps += 1
        length += 1
        score += reward
        is_last = ended or length >= max_steps
        arrived, real_event = next_state, event  # planning reuses the other two names
        if planning:
            tried = remember(brain, tried, entry, outcome, reward)

        # Learn from that step, and then from `planning` remembered ones.
        replays = planning
        while True:
            half = 0
            if algorithm == DOUBLE_Q:
                half = len(q) * (dice[die] & 1)  # a coin picks the table that learns
                die += 1

            # The algorithms differ only in what they take the next state to be worth.
            if ended:
                future = 0.0
            elif algorithm == Q_LEARNING:
                future = best_value[next_state]
            elif algorithm == SARSA:
                explore = dice[die] < explore_below
                next_action, next_how = choose(rules, brain, next_state, explore, dice[die + 1])
                future = q[next_state * width + next_action]
                die += 2
            elif algorithm == EXPECTED_SARSA:
                future = expected_value(rules, brain, next_state, epsilon)
            else:
                future = second_opinion(brain, half, next_state * width, width, dice[die])
                die += 1

            if alpha_decay:
                alpha = float(visits[entry]) ** -alpha_decay
            old = brain.halves[half + entry] if algorithm == DOUBLE_Q else q[entry]

            target = reward if ended else reward + gamma * future
            td_error = target - old
            new = old + alpha * td_error

            if new != old:
                q[entry] = new
                if algorithm == DOUBLE_Q:
                    brain.halves[half + entry] = new
                    q[entry] = (brain.halves[entry] + brain.halves[len(q) + entry]) / 2
                rank(q, best_value, best_action, ties, state, actions)

            if tracing and (steps > trace_from or entry == watched):
                what = (steps, episodes, entry, outcome, event, how, next_action, length, half)
                sums = (reward, score, epsilon, gamma, future, target, old, alpha, new)
                write_down(notes, algorithm, is_last, what, sums, entry == watched)
                if stop_events >> real_event & 1:
                    last_step = steps

            if replays == 0:
                break
            replays -= 1
            entry, outcome = recall(rules, brain, tried, dice[die], dice[die + 1])
            die += 2
            state, next_state, how = entry // width, next_states[outcome], PLANNED
            reward, event = brain.seen_reward[outcome], events[outcome]
            ended = event >= MINE

        # Move on, and at the end of an episode, note it and explore a little less.
        state, action, how = arrived, next_action, next_how
        next_action = NOTHING
        if is_last:
            row = 3 * (episodes - at.episodes)
            notes.records[row] = score
            notes.records[row + 1] = float(length)
            notes.records[row + 2] = epsilon
            episodes += 1
            goals += real_event == GOAL
            cuts += real_event < MINE
            state, action, length, score = NOTHING, NOTHING, 0, 0.0
            epsilon = max(epsilon * epsilon_decay, min(epsilon_min, epsilon))
            explore_below = int(epsilon * DIE)
            if episodes >= last_episode:
                break

    how = EXPLOITED if action == NOTHING else how
    return Progress(
        steps, episodes, rolls + die, state, action, how, length, score, epsilon, goals, tried, cuts
    )


def choose(rules: Rules, brain: Brain, state: int, explore: bool, roll: int) -> tuple[int, int]:
    """ε-greedy: any allowed action when exploring, otherwise one of the best, all evenly."""
    row = state * len(rules.actions)
    if brain.ties[state] > 1 and not explore:
        pick = roll * brain.ties[state] >> 32  # scales a roll down to 0, 1, ... ties - 1
        return nth_equal(brain.q, row, brain.best_value[state], pick), BROKE_TIE
    # Working out both and keeping one is faster, compiled, than a branch that cannot be guessed.
    at_random = rules.menu[row + (roll * rules.menu_size[state] >> 32)]
    best = brain.best_action[state]
    return (at_random if explore else best), (EXPLORED if explore else EXPLOITED)


def nth_equal(values: Array, row: int, wanted: float, skip: int) -> int:
    """The action whose value is `wanted`, after skipping that many others like it."""
    action = -1
    while skip >= 0:
        action += 1
        skip -= values[row + action] == wanted
    return action


def rank(
    q: Array, best_value: Array, best_action: Array, ties: Array, state: int, actions: Array
) -> None:
    """Find a state's best value again, after one of its entries changed."""
    row = state * len(actions)
    best, leader, count = q[row], row, 0
    entries = range(row, row + len(actions))
    for entry in entries:
        if q[entry] > best:
            best = q[entry]
    for entry in entries:
        if q[entry] == best:
            leader = entry
            count += 1
    best_value[state], best_action[state], ties[state] = best, leader - row, count


def expected_value(rules: Rules, brain: Brain, state: int, epsilon: float) -> float:
    """What a state is worth to a robot that goes on choosing ε-greedily."""
    row, allowed, total = state * len(rules.actions), rules.menu_size[state], 0.0
    q, menu = brain.q, rules.menu
    for item in range(row, row + allowed):
        total += q[row + menu[item]]
    value: float = (1 - epsilon) * brain.best_value[state] + epsilon * total / allowed
    return value


def second_opinion(brain: Brain, half: int, row: int, width: int, roll: int) -> float:
    """One table picks its best action and the other says what it is worth."""
    halves, own = brain.halves, half + row
    best, leader, count = halves[own], own, 0
    for entry in range(own + 1, own + width):
        best = halves[entry] if halves[entry] > best else best
    for entry in range(own, own + width):
        if halves[entry] == best:
            leader = entry
            count += 1
    action = leader - own if count == 1 else nth_equal(halves, own, best, roll * count >> 32)
    value: float = halves[len(brain.q) - half + row + action]
    return value


def remember(brain: Brain, tried: int, entry: int, outcome: int, reward: float) -> int:
    """Add a real step to Dyna's model, and return how many entries the model now holds."""
    if brain.tried_times[entry] == 0:
        brain.tried[tried] = entry
        tried += 1
    brain.tried_times[entry] += 1
    brain.seen_times[outcome] += 1
    brain.seen_reward[outcome] = reward
    return tried


def recall(rules: Rules, brain: Brain, tried: int, roll: int, luck: int) -> tuple[int, int]:
    """Pick a tried entry, and one of its outcomes as often as it has been seen."""
    entry = brain.tried[roll * tried >> 32]
    outcome = rules.first[entry] + 0  # the sum is signed, as every other outcome is
    pick = int(luck / DIE * brain.tried_times[entry])
    while pick >= brain.seen_times[outcome]:
        pick -= brain.seen_times[outcome]
        outcome += 1
    return entry, outcome


def write_down(
    notes: Notes, algorithm: int, is_last: bool, what: Array, sums: Array, is_watched: bool
) -> None:
    """Keep one update's numbers for the screen. `steps.read_step` reads them back."""
    steps, episodes, entry, outcome, event, how, next_action, length, half = what
    where = (float(steps), float(episodes), float(entry), float(outcome), float(event), float(how))
    details = (float(next_action), float(length), float(half), float(algorithm), 1.0 * is_last)
    values = where + details + sums
    for column in range(TRACE_COLUMNS):
        if how != PLANNED:
            notes.trace[steps % TRACE_ROWS * TRACE_COLUMNS + column] = values[column]
        if is_watched:
            notes.watch[notes.watch_count[0] % TRACE_ROWS * TRACE_COLUMNS + column] = values[column]
    notes.watch_count[0] += is_watched


def learn_specialised(
    rules: Rules, brain: Brain, knobs: Knobs, at: Progress, until: Orders, dice: Array, notes: Notes
) -> Progress:
    """`learn`, for the compiler. Handed constants, it makes copies that skip unused branches."""
    if until.tracing or knobs.planning or knobs.alpha_decay:
        return learn(rules, brain, knobs, at, until, dice, notes)
    quietly = Orders(until.steps, until.episodes, 0, 0, NOTHING, False)
    if knobs.algorithm == Q_LEARNING:
        return learn(rules, brain, fixed(knobs, Q_LEARNING), at, quietly, dice, notes)
    if knobs.algorithm == DOUBLE_Q:
        return learn(rules, brain, fixed(knobs, DOUBLE_Q), at, quietly, dice, notes)
    return learn(rules, brain, fixed(knobs, knobs.algorithm), at, quietly, dice, notes)


def fixed(knobs: Knobs, algorithm: int) -> Knobs:
    _, alpha, _, gamma, epsilon_decay, epsilon_min, _, max_steps = knobs
    return Knobs(algorithm, alpha, 0.0, gamma, epsilon_decay, epsilon_min, 0, max_steps)


HELPERS = (
    learn, fixed, roll_outcome, choose, nth_equal, rank, expected_value, second_opinion, remember,
    recall, write_down,
)  # fmt: skip
