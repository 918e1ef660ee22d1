"""What an answer or a tool's arguments must be: Python types and JSON Schemas, as shapes."""
