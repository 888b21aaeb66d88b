"""One examiner for each role: how a case is put to a participant, and how the answer is judged."""
