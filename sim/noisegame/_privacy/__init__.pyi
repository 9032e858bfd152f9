from .accountant import Accountant as Accountant
from .epsilon import gaussian_epsilon as gaussian_epsilon
from .epsilon import laplace_epsilon as laplace_epsilon
from .noise import NOISES as NOISES
from .noise import added_variance as added_variance
from .noise import unit_noise as unit_noise
