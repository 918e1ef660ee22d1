"""A Python type's JSON Schema, with the constraints that pydantic's own would leave out."""

from typing import Any

from pydantic.json_schema import GenerateJsonSchema

_BOUNDS = {"ge": "minimum", "gt": "exclusiveMinimum", "le": "maximum", "lt": "exclusiveMaximum"}
_UNSAID = ("tz_constraint", "now_op", "allowed_schemes", "max_digits")


class FullSchema(GenerateJsonSchema):
    def generate_inner(self, schema: Any) -> Any:
        described = super().generate_inner(schema)
        unsaid = [key for key in _UNSAID if schema.get(key) is not None]
        if schema["type"] in ("date", "time", "datetime", "timedelta"):
            unsaid += [key for key in _BOUNDS if key in schema]
        if schema["type"].startswith("function-"):
            module = getattr(schema["function"]["function"], "__module__", None) or "pydantic"
            unsaid += [] if module.partition(".")[0] == "pydantic" else ["a validator"]
        return (
            described | {"unsaid": [*described.get("unsaid", ()), *unsaid]} if unsaid else described
        )

    def decimal_schema(self, schema: Any) -> Any:
        names = _BOUNDS | {"multiple_of": "multipleOf", "decimal_places": "decimalPlaces"}
        bounds = {names[key]: float(schema[key]) for key in names if schema.get(key) is not None}
        return {"type": "number", **bounds}

    def dict_schema(self, schema: Any) -> Any:
        keys = self.generate_inner(schema.get("keys_schema") or {"type": "any"})
        values = self.generate_inner(schema.get("values_schema") or {"type": "any"})
        described = {"type": "object", "additionalProperties": values, "propertyNames": keys}
        self.update_with_validations(described, schema, self.ValidationsMapping.object)
        return described
