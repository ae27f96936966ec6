"""What our Spark ML stages share: keyword parameters with getters and setters, saving, and checks of columns."""

from typing import Any, Self

from pyspark.ml.param import Param, Params, TypeConverters
from pyspark.ml.util import DefaultParamsReadable, DefaultParamsWritable
from pyspark.sql import DataFrame

from dtgrams.errors import InputError, SettingsError


def param(name: str, doc: str, convert: Any = TypeConverters.toString) -> Param:
    return Param(Params._dummy(), name, doc, convert)


class StageParams(Params, DefaultParamsReadable, DefaultParamsWritable):
    """Gives each `Param` of a subclass its `getX` and `setX`, as MLlib's own stages have."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        for name in [name for name, value in vars(cls).items() if isinstance(value, Param)]:
            capitalised = name[0].upper() + name[1:]
            setattr(cls, f"get{capitalised}", lambda self, name=name: self._value(name))
            setattr(cls, f"set{capitalised}", lambda self, value, name=name: self.setParams(**{name: value}))

    def setParams(self, **values: Any) -> Self:
        """Set several parameters by name. None takes one back to its default."""
        for name, value in values.items():
            if not self.hasParam(name):
                names = ", ".join(each.name for each in self.params)
                raise SettingsError(f"{type(self).__name__} has no parameter '{name}', only {names}")
            if value is None:
                self.clear(self.getParam(name))
            else:
                self._set(**{name: value})
        return self

    def _value(self, name: str) -> Any:
        """None for a parameter that is not set and has no default."""
        return self.getOrDefault(name) if self.isDefined(name) else None


def type_of(dataset: DataFrame, column: str) -> str:
    """The type of a column that must be there."""
    types = {name.lower(): kind for name, kind in dataset.dtypes}
    if column.lower() not in types:
        raise InputError(f"the DataFrame has no column '{column}', only {', '.join(dataset.columns)}")
    return types[column.lower()]


def require_strings(dataset: DataFrame, column: str) -> None:
    if not (kind := type_of(dataset, column)).startswith(("string", "void")):
        raise InputError(f"the column '{column}' has the type {kind}, and must hold strings")


def require_new(dataset: DataFrame, *columns: str) -> None:
    """As in MLlib, an output never takes the place of a column."""
    for column in columns:
        if column.lower() in map(str.lower, dataset.columns):
            raise SettingsError(f"the DataFrame already has a column '{column}'; drop it, or choose another output")
