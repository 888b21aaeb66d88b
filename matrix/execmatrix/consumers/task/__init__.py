"""A ledger of tasks that only a real pass of their own validator completes."""
