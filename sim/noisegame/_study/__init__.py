"""Monte Carlo studies, sweeps and plans."""
