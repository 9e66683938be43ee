"""A class's marks: a row for each student, and the forms in which the rows are given out.

`class_marking.py` makes the rows of `rows.py`. Their points come from `program_points.py`,
`check_weights.py` and `answer_file_points.py`. Each of the other files writes the rows in one form.
"""
