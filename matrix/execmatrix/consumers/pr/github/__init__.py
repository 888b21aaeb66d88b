"""Reading from and writing to GitHub's GraphQL API."""
