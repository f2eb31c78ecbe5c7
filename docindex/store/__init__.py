"""The only code that knows SQL. What differs between the two databases is in `sqlite` and `postgres`."""
