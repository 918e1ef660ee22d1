"""A tool call in the markup of each family of models."""

DS = "<｜tool▁call▁begin｜>"
JSON = '{"path": "@"}'
NAMED = '{"name": "read", "arguments": {"path": "@"}}'
FORMS = [
    f"[TOOL_CALLS]read[ARGS]{JSON}",
    f"[TOOL_CALLS]read[CALL_ID]a1b2c3[ARGS]{JSON}",
    f"[TOOL_CALLS]read{JSON}",
    f"[TOOL_CALLS] [{NAMED}]",
    f"<｜tool▁calls▁begin｜>{DS}read<｜tool▁sep｜>{JSON}<｜tool▁call▁end｜><｜tool▁calls▁end｜>",
    f"{DS}function<｜tool▁sep｜>read\n```json\n{JSON}\n```<｜tool▁call▁end｜>",
    '<｜DSML｜function_calls>\n<｜DSML｜invoke name="read">\n'
    '<｜DSML｜parameter name="path" string="true">@</｜DSML｜parameter>\n</｜DSML｜invoke>',
    "<|tool_calls_section_begin|><|tool_call_begin|>functions.read:0"
    f"<|tool_call_argument_begin|>{JSON}<|tool_call_end|><|tool_calls_section_end|>",
    f'<|python_tag|>{{"type": "function", "name": "read", "parameters": {JSON}}}<|eom_id|>',
    f"<|python_tag|>{NAMED}",
    '<|python_tag|>read.call(path="@")<|eom_id|>',
    '<|python_start|>[read(path="@")]<|python_end|>',
    '<|tool_call_start|>[read(path="@")]<|tool_call_end|>',
    f"<|channel|>commentary to=functions.read <|constrain|>json<|message|>{JSON}<|call|>",
    f"<|start|>assistant to=functions.read<|channel|>commentary json<|message|>{JSON}",
    "<|channel|>analysis<|message|>Look.<|end|><|start|>assistant"
    f"<|channel|>analysis to=functions.read<|message|>{JSON}<|call|>",
    "<tool_call>read\n<arg_key>path</arg_key>\n<arg_value>@</arg_value>\n</tool_call>",
    "<tool_call>read<arg_key>path</arg_key><arg_value>@</arg_value></tool_call>",
    '<|tool_call>call:read{path:<|"|>@<|"|>}<tool_call|>',
    "<start_function_call>call:read{path:<escape>@<escape>}<end_function_call>",
    f"<|tool_call|>[{NAMED}]",
    f"<function_call>{NAMED}</function_call>",
    f"<|function_call|>{NAMED}",
    f"<|action_start|><|plugin|>{NAMED}<|action_end|>",
    f"<TOOLCALL>[{NAMED}]</TOOLCALL>",
    '<|START_ACTION|>[{"tool_call_id": "0", '
    f'"tool_name": "read", "parameters": {JSON}}}]<|END_ACTION|>',
    '<minimax:tool_call>\n<invoke name="read"><parameter name="path">@</parameter></invoke>',
    "<seed:tool_call><function=read><parameter=path>@</parameter></function></seed:tool_call>",
]
