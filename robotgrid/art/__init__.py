"""Pictures of a world as arrays of RGB pixels. Nothing here knows about terminals."""
