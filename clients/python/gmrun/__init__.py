"""Runs the gmrun program, and gives its draws as NumPy arrays."""

from .command import GmrunError, GmrunWarning, run, sample
from .fit import Draws, Fit

__all__ = ["Draws", "Fit", "GmrunError", "GmrunWarning", "run", "sample"]
