"""Each page gathers what it shows from one snapshot, and hands it to its template."""
