"""What dtgrams' Spark ML stages share: parameters with getters and setters, saving, and checks of columns."""

from typing import Any, Self

from pyspark.ml.param import Param, Params, TypeConverters
from pyspark.ml.util import DefaultParamsReadable, DefaultParamsWritable
from pyspark.sql import DataFrame

from dtgrams.errors import InputError, SettingsError


def param(name: str, description: str, converter: Any = TypeConverters.toString) -> Param:
    """Declare a parameter in the body of a stage's class. Spark gives each instance a copy of it."""
    return Param(Params._dummy(), name, description, converter)


class StageParams(Params, DefaultParamsReadable, DefaultParamsWritable):
    """The base class of the stages. It adds `getX` and `setX` for each parameter `x`, as MLlib's stages have them."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        names = [name for name, value in vars(cls).items() if isinstance(value, Param)]
        for name in names:
            _add_accessors(cls, name)

    def setParams(self, **values: Any) -> Self:
        """Set several parameters by name, and return the stage. A value of None restores the default."""
        for name, value in values.items():
            if not self.hasParam(name):
                valid_names = ", ".join(parameter.name for parameter in self.params)
                raise SettingsError(f"{type(self).__name__} has no parameter '{name}', only {valid_names}")
            if value is None:
                self.clear(self.getParam(name))
            else:
                self._set(**{name: value})
        return self

    def _value(self, name: str) -> Any:
        """Return a parameter's value, or None if it is not set and has no default."""
        return self.getOrDefault(name) if self.isDefined(name) else None


def _add_accessors(stage_class: type[StageParams], name: str) -> None:
    """Add a getter and a setter to a class, such as `getInputCol` and `setInputCol` for the parameter `inputCol`."""

    def getter(self: StageParams) -> Any:
        return self._value(name)

    def setter(self: StageParams, value: Any) -> StageParams:
        return self.setParams(**{name: value})

    getter.__doc__ = f"Return the value of `{name}`, or None if it has none."
    setter.__doc__ = f"Set `{name}`, and return the stage."
    capitalised = name[0].upper() + name[1:]
    setattr(stage_class, f"get{capitalised}", getter)
    setattr(stage_class, f"set{capitalised}", setter)


def column_type(dataset: DataFrame, column: str) -> str:
    """Return a column's SQL type, or raise `InputError` if it is missing. As in Spark, letter case is ignored."""
    type_by_name = {name.lower(): sql_type for name, sql_type in dataset.dtypes}
    if column.lower() not in type_by_name:
        raise InputError(f"the DataFrame has no column '{column}', only {', '.join(dataset.columns)}")
    return type_by_name[column.lower()]


def require_string_column(dataset: DataFrame, column: str) -> None:
    """Raise `InputError` unless the column holds strings, or has Spark's type for nothing but nulls."""
    sql_type = column_type(dataset, column)
    if not sql_type.startswith(("string", "void")):
        raise InputError(f"the column '{column}' must hold strings, but has the type {sql_type}")


def require_new_columns(dataset: DataFrame, *columns: str) -> None:
    """Raise `SettingsError` if one of the columns exists already. As in MLlib, an output never replaces a column."""
    existing = {name.lower() for name in dataset.columns}
    for column in columns:
        if column.lower() in existing:
            raise SettingsError(f"the DataFrame already has a column '{column}'; drop it, or choose another output")
