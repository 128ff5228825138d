from .folds import cross_validate as cross_validate
from .settings import Settings as Settings
from .simulator import evaluate as evaluate
