"""The words that describe a cluster: its top terms and its label."""
