"""What runs inside the Python that is being watched: 3.7 or later, without our dependencies."""
