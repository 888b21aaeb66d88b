"""Claims, and the state that their evidence gives them."""
