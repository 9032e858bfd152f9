from .accountant import Accountant as Accountant
from .flips import Flips as Flips
from .flips import flip_chance as flip_chance
from .flips import suspicion as suspicion
from .noise import NOISES as NOISES
from .noise import Noise as Noise
from .noise import added_variance as added_variance
