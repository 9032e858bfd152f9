from .chart_data import highest_in_each_part as highest_in_each_part
from .chart_data import price_density as price_density
from .chart_data import revenue_curve as revenue_curve
from .job import MarketResult as MarketResult
from .job import run_market as run_market
from .monte_carlo import MarketStudy as MarketStudy
