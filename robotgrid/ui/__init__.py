"""The Textual app. It only draws: no rule of the game or of learning lives here."""
