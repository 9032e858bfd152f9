from .linear_fit import Fit as Fit
from .linear_fit import normal_quantile as normal_quantile
