"""Answers an ordinary OpenAI request for structured output by way of LNDL. None of it does I/O."""
