"""What the API returns. Start with `result_base.py`, then `train_result.py`."""
