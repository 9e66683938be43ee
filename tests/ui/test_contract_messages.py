"""What is said under the rooms of a contract."""

from robotgrid.game.contracts.misbehaviour import MISBEHAVIOURS
from robotgrid.ui.widgets.contract_messages import new_in_gallery

FARMER, QUITTER = MISBEHAVIOURS["farmer"], MISBEHAVIOURS["quitter"]


def test_a_find_that_was_not_just_described_is_said_to_be_in_another_room():
    [said] = new_in_gallery([FARMER, QUITTER], told=FARMER)
    assert said.text == "New in your gallery (G): The Farmer and The Quitter (in another room)."


def test_no_room_is_mentioned_where_none_was_described():
    [said] = new_in_gallery([FARMER, QUITTER])
    assert said.text == "New in your gallery (G): The Farmer and The Quitter."
