"""GitHub as a source: its GraphQL API, on github.com or GitHub Enterprise."""
