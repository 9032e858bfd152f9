from .server import MODULES as MODULES
from .server import Addresses as Addresses
from .server import is_local as is_local
from .server import listen as listen
from .server import serve as serve
