"""Reach the parts of Spark NLP that its Python classes do not expose, through Py4J and Java reflection.

Spark NLP has two dependency parsers: one finds each word's head, and the other labels those arcs with relations. In
release 5.5.3 each has a fault that we must work around. The parser for heads has a tagger inside it, which its trainer
leaves untrained. The parser for relations throws its weights away, so every relation comes out as `<no-type>` or at
random.
"""

from typing import Any

from py4j.protocol import Py4JJavaError
from pyspark.sql import SparkSession

from dtgrams.errors import DtgramsError
from dtgrams.lake.session import is_remote
from dtgrams.spark_nlp import jars

# The Java package of both parsers: `dep` within it predicts heads, and `typdep` predicts relations.
PARSER_PACKAGE = "com.johnsnowlabs.nlp.annotators.parser"


def require_spark_nlp(spark: SparkSession) -> None:
    """Raise `DtgramsError` unless the session gives access to its JVM and has Spark NLP's jar."""
    if is_remote(spark):
        raise DtgramsError(
            "Spark NLP needs a classic Spark session, which Spark Connect and Databricks' shared and serverless "
            "compute are not. Use dedicated compute, or parser = 'stanza'"
        )
    try:
        _load_class(spark, f"{PARSER_PACKAGE}.dep.Tagger")
    except Py4JJavaError as error:
        raise DtgramsError(
            f"this Spark session has no Spark NLP. Add {jars.maven_package()} to its packages, "
            "or its jars to spark.jars"
        ) from error


def java_class(spark: SparkSession, name: str) -> Any:
    """Return Py4J's proxy for a class, through which its public constructors and static members can be called."""
    return getattr(spark._jvm, name)


def scala_object(spark: SparkSession, name: str) -> Any:
    """Return the single instance of a Scala `object`."""
    return _load_class(spark, f"{name}$").getField("MODULE$").get(None)


def call_private_constructor(spark: SparkSession, class_name: str, *arguments: Any) -> Any:
    """Create an instance of a class that has exactly one constructor, which need not be public."""
    constructor = _load_class(spark, class_name).getDeclaredConstructors()[0]
    constructor.setAccessible(True)
    return constructor.newInstance(_java_array(spark, "Object", arguments))


def private_field(instance: Any, name: str) -> Any:
    """Return an accessible `java.lang.reflect.Field`, on which to call `get(instance)` or `set(instance, value)`."""
    field = instance.getClass().getDeclaredField(name)
    field.setAccessible(True)
    return field


def call_private_method(spark: SparkSession, instance: Any, name: str) -> Any:
    """Call a private method that has no parameters, and return its result."""
    method = instance.getClass().getDeclaredMethod(name, _java_array(spark, "Class", ()))
    method.setAccessible(True)
    return method.invoke(instance, _java_array(spark, "Object", ()))


def _load_class(spark: SparkSession, name: str) -> Any:
    """Return a `java.lang.Class` from the thread's class loader, which knows the jars that Spark has added."""
    return java_class(spark, "java.lang.Thread").currentThread().getContextClassLoader().loadClass(name)


def _java_array(spark: SparkSession, element_type: str, values: tuple[Any, ...]) -> Any:
    """Return the values as a Java array. `element_type` is the name of a class in `java.lang`."""
    gateway: Any = spark.sparkContext._gateway
    array = gateway.new_array(java_class(spark, f"java.lang.{element_type}"), len(values))
    array[:] = values
    return array
