"""The JSON Schema of a machine file. Running this module rewrites it."""

from __future__ import annotations

import json
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue

from stepwell.language.definition.models import MachineDef
from stepwell.language.definition.sections import Section
from stepwell.language.shipped import SCHEMAS


class _ForEditors(GenerateJsonSchema):
    """Without Python's titles and defaults, which an editor would offer as if they were YAML."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def default_schema(self, schema: Any) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])


def schema_text(model: type[Section] = MachineDef) -> str:
    schema = model.model_json_schema(schema_generator=_ForEditors)
    return json.dumps({"$schema": _ForEditors.schema_dialect, **schema}, indent=2) + "\n"


if __name__ == "__main__":
    (SCHEMAS / "machine.schema.json").write_text(schema_text(), encoding="utf-8")
