from .contexts import TokenText as TokenText
from .files import load_model as load_model
from .files import save_model as save_model
from .prediction import predict as predict
from .recipes import train as train
