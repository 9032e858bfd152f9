"""People who go through a design's steps one by one, with none of the package's formulas."""

import numpy as np


def _forced(rng, trait, p_yes, p_no):
    die = rng.random(len(trait))
    return np.where(die < p_yes, True, np.where(die < p_yes + p_no, False, trait))


def _coin(rng, trait, chance):
    return rng.random(len(trait)) < chance


STEPS = {
    "warner": lambda rng, t, p: np.where(_coin(rng, t, p), t, ~t),
    "crosswise": lambda rng, t, p: t == _coin(rng, t, p),
    "triangular": lambda rng, t, p: t | _coin(rng, t, p),
    "unrelated": lambda rng, t, p, p_yes: np.where(_coin(rng, t, p), t, _coin(rng, t, p_yes)),
    "forced": _forced,
}
CHANCES = {
    "warner": {"p": 0.8},
    "crosswise": {"p": 0.2},
    "triangular": {"p": 0.25},
    "unrelated": {"p": 0.7, "p_yes": 0.4},
    "forced": {"p_yes": 0.2, "p_no": 0.05},
}
DISOBEYING = {
    "deny": lambda rng, trait, sent: sent & ~trait,
    "say_no": lambda rng, trait, sent: False,
    "random": lambda rng, trait, sent: _coin(rng, trait, 0.5),
}


def respond(rng, trait, design, chances, kind=None, share=0.0):
    """Return the 0s and 1s that people with these true answers report."""
    sent = STEPS[design](rng, trait, **chances)
    if kind:
        sent = np.where(_coin(rng, trait, share), DISOBEYING[kind](rng, trait, sent), sent)
    return sent.astype(int)
