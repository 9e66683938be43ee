"""Turning a course's download into one Submission for each student. Nothing here runs their code.

Read `downloads.py` first. It lists files with `file_listing.py`, tells whose they are with
`course_sites.py` and `loose_files.py`, and puts them on disk with `submission.py` and
`unpacking.py`. `programs_and_helpers.py` tells a student's program from its helpers.
"""
