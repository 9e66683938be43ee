"""The campaign's teaching, jobs, contracts and lessons, and play by hand. See `campaign.py`."""
