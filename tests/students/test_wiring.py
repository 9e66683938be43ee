"""Classes of many shapes are connected by what they do.

Unless it says otherwise, each has α 0.5 and γ 0.9, and is taken through the same two steps.
"""

import copy
import itertools
import random
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest

import robotgrid
from robotgrid.errors import InputError
from robotgrid.settings import Settings
from robotgrid.students.agents.adapter import AgentAdapter
from robotgrid.students.agents.constructor_calls import arguments_by_role
from robotgrid.students.agents.loading import learner_classes, load_agent
from robotgrid.students.agents.wiring_search import CannotConnectError
from robotgrid.students.name_roles import role_of
from robotgrid.students.table_watching import TableWatch
from tests.helpers import level

ALLOWED = np.ones((9, 4), bool)
SHARED = np.zeros((9, 4))


def connect(kind, allowed=ALLOWED, **settings):
    random.seed(1)
    np.random.seed(1)
    return AgentAdapter(kind, allowed, Settings(**settings), seed=0)


def take_step(adapter, state, reward, next_state, ended=False):
    action = adapter.choose(state)
    next_action = None
    if adapter.takes("next_action") and not ended:
        next_action = adapter.choose(next_state)
    adapter.learn(
        state=state,
        action=action,
        reward=reward,
        next_state=next_state,
        ended=ended,
        truncated=False,
        next_action=next_action,
    )
    return action


def table_of(adapter):
    return np.array([adapter.values(state) for state in range(9)], float)


def pick(row, epsilon=0.2):
    row = list(row)
    if random.random() < epsilon:
        return random.randrange(len(row))
    return random.choice([action for action, value in enumerate(row) if value == max(row)])


def back_up(q, s, a, r, s2, done=False):
    q[s][a] += 0.5 * (r + (0 if done else 0.9 * max(q[s2])) - q[s][a])


class Table:
    def __init__(self, n_states, n_actions):
        self.worth = np.zeros((n_states, n_actions))


class Chooses(Table):
    def decide(self, s):
        return pick(self.worth[s])


class Learns(Table):
    def digest(self, s, a, r, s2, done):
        back_up(self.worth, s, a, r, s2, done)


class OddNames(Chooses, Learns):
    pass


class TextKeys:
    def __init__(self, n_actions):
        self.worth = defaultdict(lambda: [0.0] * n_actions)

    def decide(self, s):
        return pick(self.worth[str(s)])

    def step(self, s, a, r, s2, done):
        back_up(self.worth, str(s), a, r, str(s2), done)


class OwnKeys:
    def __init__(self, actions):
        self.actions, self.worth = actions, {}

    def _key(self, s):
        key = f"cell {s}"
        self.worth.setdefault(key, [0.0] * len(self.actions))
        return key

    def decide(self, s):
        return pick(self.worth[self._key(s)])

    def step(self, s, a, r, s2):
        back_up(self.worth, self._key(s), a, r, self._key(s2))


class ActionsFirst:
    def __init__(self, n_states, n_actions):
        self.worth = np.zeros((n_actions, n_states))

    def decide(self, s):
        return pick(self.worth[:, s])

    def step(self, s, a, r, s2):
        back_up(self.worth.T, s, a, r, s2)


class Grid:
    def __init__(self, grid_size):
        self.worth = np.zeros((grid_size, grid_size, 4))

    def decide(self, position):
        row, column = position
        return pick(self.worth[row, column])

    def step(self, position, action, reward, new_position):
        back_up(self.worth, position, action, reward, new_position)


class NamedActions:
    MOVES = ("north", "south", "west", "east")

    def __init__(self):
        self.worth = {}

    def decide(self, s):
        return self.MOVES[pick(self.worth.get((s, move), 0) for move in self.MOVES)]

    def step(self, s, a, r, s2):
        old = self.worth.get((s, a), 0)
        best = max(self.worth.get((s2, move), 0) for move in self.MOVES)
        self.worth[s, a] = old + 0.5 * (r + 0.9 * best - old)


class EnvFirst(Learns):
    def decide(self, env, obs):
        return env.action_space.sample() if random.random() < 0.2 else pick(self.worth[obs], 0)


class TakesSpace(Learns):
    def decide(self, s, action_space):
        return action_space.sample() if random.random() < 0.2 else pick(self.worth[s], 0)


class TakesLegal(Learns):
    def decide(self, s, options):
        return options[pick(self.worth[s, options])]


class KeepsPlace(Learns):
    def __init__(self, n_states, n_actions):
        super().__init__(n_states, n_actions)
        self.count, self.where = 0, 0

    def decide(self):
        self.count += 1
        return pick(self.worth[self.where])


class IsToldPlace(Learns):
    def look(self, state):
        self.row = self.worth[state]

    def decide(self):
        return pick(self.row)


class NeedsMore(OddNames):
    def __init__(self, n_states, n_actions, episodes, colour, patience):
        super().__init__(n_states, n_actions)
        self.marks = [0] * episodes * patience


class AsksForActions(Learns):
    def __init__(self, n_states, get_legal_actions):
        super().__init__(n_states, 4)
        self.legal = get_legal_actions

    def decide(self, s):
        return self.legal(s)[pick(self.worth[s, self.legal(s)])]


class FromEnv(OddNames):
    def __init__(self, env):
        super().__init__(env.observation_space.n, env.unwrapped.action_space.n)


class FromConfig(OddNames):
    def __init__(self, config):
        super().__init__(config["num_states"], config.get("num_actions", 2))


class FromKeywords(OddNames):
    def __init__(self, bonus=0, **others):
        super().__init__(**others)


class ReadsKeywords(OddNames):
    def __init__(self, **options):
        super().__init__(options["n_states"], options["n_actions"])


class Glued:
    """It is set up by a method, and is told only the reward and where it has come to."""

    def agent_init(self, agent_info):
        self.worth = np.zeros((agent_info["num_states"], agent_info["num_actions"]))

    def select_action(self, state):
        return pick(self.worth[state])

    def agent_start(self, state):
        self.last = state, self.select_action(state)
        return self.last[1]

    def agent_step(self, reward, state):
        back_up(self.worth, *self.last, reward, state)
        return self.agent_start(state)

    def agent_end(self, reward):
        back_up(self.worth, *self.last, reward, None, done=True)


class Remembers(Table):
    def decide(self, s):
        self.last = s, pick(self.worth[s])
        return self.last[1]

    def feedback(self, next_state, reward, done):
        back_up(self.worth, *self.last, reward, next_state, done)


class ReturnsNext(Chooses):
    def digest(self, s, a, r, s2):
        back_up(self.worth, s, a, r, s2)
        self.promised = self.decide(s2)
        return self.promised


class Unpacks(Chooses):
    def digest(self, experience):
        state, action, next_state, reward, done = experience
        back_up(self.worth, state, action, reward, next_state, done)


class ReadsFields(Chooses):
    def digest(self, step_taken):
        move = step_taken
        back_up(self.worth, move.state, move[1], move["reward"], move.next_state, move.done)


class PreviousFirst(Chooses):
    def digest(self, state, reward, prev_state, prev_action):
        back_up(self.worth, prev_state, prev_action, reward, state)


class Numbered(Chooses):
    def digest(self, s1, s0, a0, r):
        back_up(self.worth, s0, a0, r, s1)


class InGlobal:
    def decide(self, s):
        return pick(SHARED[s])

    def digest(self, s, a, r, s2):
        back_up(SHARED, s, a, r, s2)


class InClass:
    worth = defaultdict(lambda: [0.0] * 4)

    def decide(self, s):
        return pick(self.worth[s])

    def digest(self, s, a, r, s2):
        back_up(InClass.worth, s, a, r, s2)


class InPart:
    def __init__(self, n_states, n_actions):
        self.brain = OddNames(n_states, n_actions)

    def act(self, s):
        return self.brain.decide(s)

    def observe(self, *move):
        self.brain.digest(*move)


class Cluttered(Table):
    """Other tables change too, and other methods return actions or take a move."""

    def __init__(self, n_states, n_actions):
        self.q_visits = np.zeros((n_states, n_actions))
        self.last_rewards = np.zeros((n_states, n_actions))
        super().__init__(n_states, n_actions)

    def best(self, s):
        return int(self.worth[s].argmax())

    def any_action(self, s):
        return random.randrange(4)

    def behave(self, s):
        return self.any_action(s) if random.random() < 0.3 else self.best(s)

    def update(self, s, a, r, s2):
        self.q_visits[s, a] += 1

    def digest(self, s, a, r, s2):
        self.last_rewards[s, a] = r
        back_up(self.worth, s, a, r, s2)


SHAPES = [
    *(OddNames, TextKeys, OwnKeys, ActionsFirst, Grid, NamedActions, Cluttered),
    *(EnvFirst, TakesSpace, TakesLegal, AsksForActions, KeepsPlace, IsToldPlace),
    *(NeedsMore, FromEnv, FromConfig, FromKeywords, ReadsKeywords),
    *(Glued, Remembers, ReturnsNext, Unpacks, ReadsFields, PreviousFirst, Numbered),
    *(InGlobal, InClass, InPart),
]


def assert_learns_and_follows(adapter):
    """0.5 × 10 = 5, and then 0.5 × (1 + 0.9 × 5) = 2.75."""
    watches = [TableWatch(fetch) for fetch in adapter.tables().values()]
    expected = np.zeros((9, 4))
    best = take_step(adapter, 7, 10.0, 8, ended=True)
    expected[7, best] = 5
    adapter.finish()
    expected[5, take_step(adapter, 5, 1.0, 7)] = 2.75
    adapter.finish()
    assert table_of(adapter) == pytest.approx(expected), str(adapter)
    assert any(2.75 in [change.new for change in watch.look().values()] for watch in watches)
    choices = [adapter.choose(7) for _ in range(100)]
    assert 60 < choices.count(best) < 100, str(adapter)


@pytest.mark.parametrize("kind", SHAPES, ids=lambda kind: kind.__name__)
def test_each_shape_learns_and_chooses_by_its_table(kind):
    assert_learns_and_follows(connect(kind))


def test_a_data_frame_may_grow_a_row_for_each_state():
    pandas = pytest.importorskip("pandas")

    class Framed:
        def __init__(self, actions):
            self.frame = pandas.DataFrame(columns=actions, dtype=float)

        def row(self, s):
            if str(s) not in self.frame.index:
                self.frame.loc[str(s)] = 0.0
            return self.frame.loc[str(s)]

        def decide(self, s):
            return pick(self.row(s))

        def digest(self, s, a, r, s_):
            self.frame.loc[str(s), a] += 0.5 * (r + 0.9 * self.row(s_).max() - self.row(s)[a])

    assert_learns_and_follows(connect(Framed))


# Orders in which the state that was left comes before the one that was reached.
ORDERS = [order for order in itertools.permutations("sarn") if order.index("s") < order.index("n")]


@pytest.mark.parametrize("order", ORDERS, ids="".join)
def test_meaningless_names_in_any_order_are_told_apart(order):
    class Shuffled(Chooses):
        def digest(self, w, x, y, z):
            given = dict(zip(order, (w, x, y, z), strict=True))
            back_up(self.worth, *[given[letter] for letter in "sarn"])

    assert_learns_and_follows(connect(Shuffled))


def writes_next_state(self, w, x, y, z):
    back_up(self.worth, z, x, y, w)


def names_say_otherwise(self, state, action, reward, next_state):
    back_up(self.worth, next_state, action, reward, state)


def writes_first_action(self, w, x, y, z):
    back_up(self.worth, w, 0, y, z)


def changes_a_copy(self, state, action, reward, next_state):
    back_up(self.worth.copy(), state, action, reward, next_state)


@pytest.mark.parametrize(
    ("digest", "written"),
    [
        (writes_next_state, [[6, 3]]),
        (names_say_otherwise, [[6, 3]]),
        (writes_first_action, [[5, 0]]),
        (changes_a_copy, []),
    ],
)
def test_a_wrong_update_is_not_mended_by_shuffling_its_arguments(digest, written):
    adapter = connect(type("Buggy", (Chooses,), {"digest": digest}))
    adapter.learn(state=5, action=3, reward=10.0, next_state=6, ended=False)
    assert np.argwhere(table_of(adapter)).tolist() == written
    assert "digest(state, action, reward, next_state) learns, worth holds" in str(adapter)


@pytest.mark.parametrize(
    ("table", "row"),
    [(lambda: [[0.0] * 4] * 9, [0, 0, 0, 0.5]), (lambda: np.zeros((9, 4), int), [0, 0, 0, 0])],
)
def test_a_faulty_table_is_still_found(table, row):
    class Faulty(OddNames):
        def __init__(self):
            self.worth = table()

    adapter = connect(Faulty)
    adapter.learn(state=5, action=3, reward=1.0, next_state=6, ended=True)
    assert list(adapter.values(0)) == row


@pytest.mark.parametrize("choice", [np.argmin, np.argmax, lambda row: random.randrange(4)])
def test_a_faulty_way_of_choosing_is_not_passed_over_for_a_helper(choice):
    class Faulty(Learns):
        def best(self, s):
            return int(self.worth[s].argmax())

        def choose_action(self, s):
            return choice(self.worth[s])

    assert connect(Faulty).names["choose"] == "choose_action"


class TwoTables:
    def __init__(self, n_states, n_actions):
        self.left, self.right = np.zeros((n_states, n_actions)), np.zeros((n_states, n_actions))

    def both(self):
        return [self.left, self.right]

    def decide(self, s):
        return pick(sum(table[s] for table in self.both()))

    def digest(self, s, a, r, s2):
        one, other = random.sample(self.both(), 2)
        one[s, a] += 0.5 * (r + 0.9 * other[s2, one[s2].argmax()] - one[s, a])


class TwoInOne(TwoTables):
    def __init__(self, n_states, n_actions):
        self.pair = np.zeros((2, n_states, n_actions))

    def both(self):
        return list(self.pair)


@pytest.mark.parametrize(
    ("kind", "names"), [(TwoTables, {"left", "right"}), (TwoInOne, {"pair[0]", "pair[1]"})]
)
def test_double_q_has_two_tables_and_their_mean_as_its_values(kind, names):
    adapter = connect(kind)
    action = take_step(adapter, 5, 10.0, 6)
    assert set(adapter.tables()) == names
    assert adapter.values(5)[action] == 2.5


def test_the_action_that_learning_returns_is_the_next_one_taken():
    adapter = connect(ReturnsNext)
    for state in range(8):
        take_step(adapter, state, 0.0, state + 1)
        assert adapter.choose(state + 1) == adapter.agent.promised


def test_an_agent_that_starts_and_steps_hears_of_an_ending_but_not_of_a_cut():
    adapter = connect(Glued)
    adapter.agent.worth[6] = 10
    cut = take_step(adapter, 5, 1.0, 6)
    adapter.finish()
    adapter.agent.last = None
    adapter.choose(6)
    assert adapter.agent.last[0] == 6  # the new episode was started, though in the same state
    ending = take_step(adapter, 4, 1.0, 6, ended=True)
    assert (adapter.values(5)[cut], adapter.values(4)[ending]) == (5, 0.5)


@pytest.mark.parametrize("kind", [InGlobal, InClass])
def test_a_shared_table_is_left_alone_and_each_agent_has_its_own(kind):
    first, second = connect(kind), connect(kind)
    twin = copy.deepcopy(first)
    take_step(first, 5, 10.0, 6)
    assert [table_of(one).sum() for one in (first, second, twin)] == [5, 0, 0]
    assert not SHARED.any() and not InClass.worth


def test_a_shared_table_that_never_changes_is_still_found():
    class Idle(InGlobal):
        def digest(self, s, a, r, s2):
            back_up(SHARED.copy(), s, a, r, s2)

    assert table_of(connect(Idle)).tolist() == SHARED.tolist()


def test_trials_leave_no_trace_and_are_made_once(capsys):
    made = []

    class Busy(Chooses):
        def __init__(self, n_states, n_actions, log=[]):  # noqa: B006
            super().__init__(n_states, n_actions)
            self.log = log
            made.append(random.random())

        def save(self, s):
            Path("table.txt").write_text(str(self.worth))

        def wait(self, s):
            time.sleep(600 + self.worth.sum())

        def spin(self, s):
            while self.worth is not None:
                pass

        def digest(self, s, a, r, s2):
            print("learning")
            self.log.append(r)
            back_up(self.worth, s, a, r, s2)

    first = connect(Busy)
    assert made == [random.Random(1).random()]
    assert np.random.random() == np.random.RandomState(1).random()
    assert (first.agent.log, capsys.readouterr().out) == ([], "")
    assert not Path("table.txt").exists()
    assert connect(Busy).wiring is first.wiring


def test_a_method_is_not_passed_over_for_its_helper_because_a_guess_was_wrong():
    class Plans(OddNames):
        def __init__(self, n_states, n_actions, rehearsals):
            super().__init__(n_states, n_actions)
            self.rehearsals = rehearsals

        def live(self, s, a, r, s2, done):
            for _ in range(self.rehearsals):
                self.digest(s, a, r, s2, done)

    assert "rehearsals=10): decide chooses, live(" in str(connect(Plans))


@pytest.mark.parametrize("kind", [TakesLegal, AsksForActions])
def test_only_the_allowed_actions_are_offered(kind):
    allowed = ALLOWED.copy()
    allowed[5, :2] = False
    adapter = connect(kind, allowed)
    assert {adapter.choose(5) for _ in range(50)} == {2, 3}


class NeedsEpsilon(Learns):
    def __init__(self, n_states, n_actions, epsilon):
        super().__init__(n_states, n_actions)
        self.epsilon = epsilon

    def decide(self, s):
        return pick(self.worth[s], self.epsilon)


class Multiplies(NeedsEpsilon):
    def __init__(self, n_states, n_actions, epsilon, epsilon_decay):
        super().__init__(n_states, n_actions, epsilon)
        self.by = epsilon_decay

    def stop_exploring(self):
        self.epsilon = 0.0

    def cool(self):
        self.epsilon *= self.by


class Subtracts(Multiplies):
    def cool(self):
        self.epsilon = max(0.0, self.epsilon - self.by)


class CoolsItself(Multiplies):
    def digest(self, s, a, r, s2, done):
        super().digest(s, a, r, s2, done)
        if done:
            self.cool()


def test_an_epsilon_that_will_not_decay_is_one_under_which_it_can_learn():
    assert connect(NeedsEpsilon, epsilon=1).agent.epsilon == 0.3
    assert connect(NeedsEpsilon, epsilon=0.1).agent.epsilon == 0.1
    assert connect(NeedsEpsilon, epsilon=1, epsilon_decay=1).agent.epsilon == 1


@pytest.mark.parametrize("kind", [Multiplies, Subtracts, CoolsItself])
def test_epsilon_decays_gently_and_once_an_episode(kind):
    adapter = connect(kind, epsilon=1, epsilon_decay=0.99)
    take_step(adapter, 5, 1.0, 6, ended=True)
    adapter.finish()
    assert adapter.agent.epsilon == pytest.approx(0.99)


def test_a_lent_rate_can_be_changed():
    class Borrows(Learns):
        def decide(self, s, eps=0.0):
            self.was_given = eps
            return pick(self.worth[s], eps)

    adapter = connect(Borrows, epsilon=0.25)
    assert adapter.passed_rates == {"epsilon": 0.25}
    adapter.passed_rates["epsilon"] = 0.75
    adapter.choose(0)
    assert adapter.agent.was_given == 0.75


def test_it_is_known_whether_an_agent_was_told_the_number_of_actions():
    told = [connect(kind).takes_action_count for kind in (OddNames, FromEnv, InGlobal, Grid)]
    assert told == [True, True, False, False]


class OwnLoop(Chooses):
    def play(self, env):
        state = env.reset()
        action = self.decide(state)
        next_state, reward = env.step(action)[:2]
        back_up(self.worth, state, action, reward, next_state)


class Bandit(Chooses):
    def update(self, state, action, reward):
        self.worth[state, action] += 0.5 * (reward - self.worth[state, action])


class NeedsMaze(OddNames):
    def __init__(self, maze):
        super().__init__(maze.count_cells(), 4)


class HashedKeys(TextKeys):
    def decide(self, s):
        return pick(self.worth[f"<{s}>"])

    def step(self, s, a, r, s2, done):
        back_up(self.worth, f"<{s}>", a, r, f"<{s2}>", done)


@pytest.mark.parametrize(
    ("kind", "message"),
    [
        (Learns, r"needs a method that is given a state and returns an action"),
        (OwnLoop, r"learns from one move.*play runs a loop of its own: move the update out"),
        (Bandit, r"update\(state, action, reward\) has no place for the"),
        (NeedsMaze, r"a default for __init__'s maze.*count_cells"),
        (HashedKeys, r"a method q_values\(state\).*which key of worth"),
    ],
)
def test_what_cannot_be_connected_is_told_the_smallest_change(kind, message):
    with pytest.raises(CannotConnectError, match=message):
        connect(kind)


def test_a_crash_in_a_method_with_an_odd_name_is_shown_with_its_line():
    class Slip(Learns):
        def decide(self, state):
            return pick(self.worth[state], self.epsilom)

    with pytest.raises(InputError, match=r"in decide: `return pick.*epsilom"):
        robotgrid.train("S.G", agent=Slip, episodes=1)


@pytest.mark.parametrize("kind", [Glued, InClass, Grid, KeepsPlace])
def test_odd_shapes_train_to_the_best_route_and_a_seed_fixes_the_run(kind):
    runs = [robotgrid.train(level("S../.M./..G"), agent=kind, seed=1, episodes=60) for _ in "12"]
    assert runs[0].optimal and runs[0].run.can_copy
    assert runs[0].returns.tolist() == runs[1].returns.tolist()


class World:
    def reset(self):
        return 0

    def step(self, action):
        return 0, 0.0, True


def test_learners_are_picked_out_from_worlds_bases_and_libraries():
    class Usual(Table):
        def choose_action(self, state): ...

        def update(self, state, action, reward, next_state): ...

    kinds = World, Table, Learns, OddNames, Usual, defaultdict, Settings
    assert learner_classes({kind.__name__: kind for kind in kinds} | {"n": 3}) == [Usual, OddNames]


def test_a_file_with_a_world_and_an_oddly_named_agent_needs_no_class_name():
    Path("both.py").write_text(
        "class Maze:\n def reset(self): ...\n def step(self, action): ...\n"
        "class Rat:\n def digest(self, s, a, r, s2): ...\n"
    )
    assert load_agent("both.py").__name__ == "Rat"


@pytest.mark.parametrize(
    ("role", "names"),
    [
        ("alpha", "eta lr_rate LEARNING_RATE stepSize alpha_"),
        ("gamma", "y disc discount_rate DISCOUNT reward_decay"),
        ("epsilon", "e EPS exploration_proba explore_rate e_greedy"),
        ("epsilon_start", "max_epsilon EPS_START initial_epsilon max_exploration_rate"),
        ("epsilon_min", "min_epsilon eps_end final_epsilon"),
        ("epsilon_decay", "decay_rate eps_dec exploration_decay_rate"),
        ("episodes", "episodes num_episodes n_training_episodes"),
        ("", "start_state obstacles steps beta"),
    ],
)
def test_the_names_that_people_use_have_their_roles(role, names):
    assert {name: role_of(name) for name in names.split()} == dict.fromkeys(names.split(), role)


def test_a_training_function_is_given_its_arguments_by_role():
    def train(maze, episodes, lr, colour, gamma=0.5): ...

    world = World()
    arguments = arguments_by_role(train, ALLOWED, Settings(alpha=0.25), 0, env=world, episodes=7)
    assert arguments.named == {"maze": world, "episodes": 7, "lr": 0.25}
    assert (arguments.positional, arguments.unknown) == ([], ["colour"])
