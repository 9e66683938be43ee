"""Jobs: the player places rewards, so that a robot which only counts its pay obeys an order."""
