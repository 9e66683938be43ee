"""The rules of playing by hand."""
