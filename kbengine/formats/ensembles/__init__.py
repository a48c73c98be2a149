"""Models that add up trees and linear terms, fitted or in their libraries' files, as theories.

The readers are our own because Treelite 4.8 silently misreads LightGBM's ``zero_as_missing``.
"""
