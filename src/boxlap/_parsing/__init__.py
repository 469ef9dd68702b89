"""Conversion of arguments to `Box` and `Quad` objects, scores and labels.

Input is validated once, here. The rest of the package trusts the results.
"""
