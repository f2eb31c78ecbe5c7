"""Spherical KMeans, from postings to centroids. Start at `fit.py`. Nothing here knows a database."""
