"""Turns the folder that scripts/hca-acceptance leaves into its reports.

The readers put nothing into a `Findings` but numbers, flags and words from their own lists. All
that can be published is made from that, and text from the cluster travels beside it. The code
keeps to Python 3.9 and its own library, which is what clusters have.
"""
