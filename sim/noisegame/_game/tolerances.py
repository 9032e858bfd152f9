"""The tolerances that several files share. A method's own stand at the top of its file."""

# Gaps are relative: shares of the potential before pay.
CERTIFIED_GAP = 1e-9  # what users are promised
GOOD_GAP = 1e-10  # what methods aim for, to leave room for rounding
LEAST_GAP = 1e-12  # rounding in a sum over many people hides any progress below this

# An imbalance is the largest share by which one person's best response would move a variance.
TRUSTED_IMBALANCE = 1e-4  # above it, users are warned that some variances may be wrong
GOOD_IMBALANCE = 1e-7  # what methods aim for
SETTLED_IMBALANCE = 1e-8  # well under that aim, so not worth a closer look

# A residual is the share by which the information that people supply misses the dual's guess.
DUAL_RESIDUAL = 1e-9  # the gap is about its square, so this is for the precisions' own digits
ROUNDING_RESIDUAL = 1e-7  # Newton's method squares it, so to stall below it is only rounding

SUFFICIENT_DECREASE = 1e-4  # Armijo's usual share of the progress that the slope promises
ROUNDING = 1e-12  # numbers that differ by this share were equal before some arithmetic
TYPED = 1e-9  # the same for a user's numbers, which may have been typed to ten digits
CLOSED_BRACKET = 1e-15  # a share of its ends, at which no float is left between them
NEWTON_STEP = 1e-7  # in logarithms. The error that such a step leaves is its square
TINY = 1e-300  # keeps a divisor or a stiffness above 0
