"""One judge for each role: how a case is put to a participant, and how its answer is judged."""
