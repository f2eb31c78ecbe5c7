"""Kills, crowds and full disks, with real processes. `make stress` runs the long form, and `make test` a short one."""
