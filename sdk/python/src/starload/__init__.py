"""Write sources and sinks for Starload.

A source is a generator under @source, and a sink a class under @sink. Hand them to serve(), in an executable named
starload-plugin-<name>. What a plugin prints or logs goes to the engine's log.
"""

from starload._plugin import Env, Fatal, Plugin, Reject, Retry
from starload._serve import serve
from starload._settings import setting
from starload._sink import Rows, Sink, sink
from starload._source import CaughtUp, Checkpoint, Field, Request, Step, source

__all__ = [
    "CaughtUp",
    "Checkpoint",
    "Env",
    "Fatal",
    "Field",
    "Plugin",
    "Reject",
    "Request",
    "Retry",
    "Rows",
    "Sink",
    "Step",
    "serve",
    "setting",
    "sink",
    "source",
]
