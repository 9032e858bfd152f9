"""Minimising the potential: a method a file, and the certificate."""
