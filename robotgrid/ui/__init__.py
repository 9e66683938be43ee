"""The Textual app. The rules of worlds, learning and the game live in the packages below it."""
