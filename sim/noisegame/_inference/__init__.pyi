from .checks import declared_noise_check as declared_noise_check
from .checks import selection_check as selection_check
from .linear_fit import Fit as Fit
from .linear_fit import normal_quantile as normal_quantile
from .pilot import Pilot as Pilot
from .real_reports import FittedReports as FittedReports
from .real_reports import fit_reports as fit_reports
from .survey_design import SurveyDesign as SurveyDesign
