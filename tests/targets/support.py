"""Calls a tool as a turn would."""


def invoke(tool, arguments):
    return tool.caller(tool.given, arguments).run()
