"""Clusterings as they are stored and as people see them: terms, labels, members, a map and pictures."""
