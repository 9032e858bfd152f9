from .accountant import Accountant as Accountant
from .noise import NOISES as NOISES
from .noise import Noise as Noise
from .noise import added_variance as added_variance
