"""How many people a survey needs, when each gives less as it grows."""
