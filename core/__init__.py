"""What several layers need."""

import os

# These libraries read their switches when first imported, and every layer imports this one first.
os.environ["ANONYMIZED_TELEMETRY"] = "False"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["PYDANTIC_AI_NO_VERSION_CHECK"] = "1"
