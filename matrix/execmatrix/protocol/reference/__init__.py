"""The four roles, answered by calling the commands that users call.

An exit code at odds with the command's own output gives an error in place of an answer.
"""
