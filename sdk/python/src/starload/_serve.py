"""The plugin's process, as sdk/wire/plugin.proto describes it."""

import json
import logging
import os
import signal
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NoReturn

import grpc

from starload import _settings
from starload._plugin import Env, Plugin, wire_error
from starload._sink import Sink, SinkService
from starload._source import SourceService
from starload._wire import plugin_pb2 as wire

PROTOCOL_VERSION = 1
SERVING = b"\x08\x01"  # a grpc.health.v1.HealthCheckResponse


def serve(*decorated: Plugin[Any] | type[Sink]) -> NoReturn:  # mypy sees a decorated class as still a class
    """Run plugins for the engine that started this process, and exit when it has done with them."""
    plugins = tuple(p for p in decorated if isinstance(p, Plugin))
    if len(plugins) < len(decorated):
        raise TypeError("serve() takes functions marked with @starload.source, and classes marked with @starload.sink")
    if os.environ.pop("STARLOAD_PLUGIN", None) != "star-schema":
        hint = f"starload plugins describe {sys.argv[0]}"
        print(f"This is a plugin, which starload runs. To see its settings:\n\n  {hint}", file=sys.stderr)
        sys.exit(2)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: None)  # the engine still needs its plugins in order to drain
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
    handler = logging.StreamHandler()
    handler.setFormatter(JSONFormatter())
    logging.basicConfig(level=logging.INFO, handlers=[handler], force=True)

    socket = Path(os.environ["PLUGIN_UNIX_SOCKET_DIR"], "plugin")
    server = grpc.server(ThreadPoolExecutor(16), [Router(plugins)], options=[("grpc.max_receive_message_length", -1)])
    server.add_insecure_port(f"unix:{socket}")
    server.start()
    print(f"1|{PROTOCOL_VERSION}|unix|{socket}|grpc", file=sys.__stdout__, flush=True)
    while os.read(0, 4096):
        pass
    os._exit(0)  # without waiting for a thread that is stuck in the plugin's code


class JSONFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        level = ("DEBUG", "DEBUG", "INFO", "WARN", "ERROR")[min(record.levelno // 10, 4)]
        return json.dumps({"level": level, "msg": super().format(record)}, ensure_ascii=False)


class PluginService:
    def __init__(self, plugins: Sequence[Plugin[Any]]) -> None:
        self.plugins = {(p.kind, p.name): p for p in plugins}
        self.descriptions = [
            wire.Description(
                kind=p.kind, name=p.name, summary=p.summary, settings=json.dumps(_settings.describe(p.settings))
            )
            for p in plugins
        ]
        self.instance: SourceService | SinkService | None = None

    def describe(self, _request: wire.Empty, _: object) -> wire.DescribeResponse:
        return wire.DescribeResponse(plugins=self.descriptions)

    def inspect(self, block: wire.Block, _: object) -> wire.InspectResponse:
        try:
            self._decode(block)
        except ValueError as error:
            return wire.InspectResponse(problems=[wire.Problem(message=str(error))])
        return wire.InspectResponse()

    def open(self, request: wire.OpenRequest, _: object) -> wire.OpenResponse:
        if request.debug:
            logging.getLogger().setLevel(logging.DEBUG)
        try:
            plugin, settings = self._decode(request.block)
            service = SourceService if plugin.kind == "source" else SinkService
            self.instance = service(plugin, settings, Env(request.pipeline, request.stream, Path(request.dir)))
        except (Exception, SystemExit) as error:
            return wire.OpenResponse(error=wire_error(error))
        return wire.OpenResponse(publisher=isinstance(self.instance, SinkService) and self.instance.publishes)

    def close(self, _request: wire.Empty, _: object) -> wire.Outcome:
        try:
            if self.instance is not None:
                self.instance.close()
        except Exception as error:
            return wire.Outcome(error=wire_error(error))
        return wire.Outcome()

    def _decode(self, block: wire.Block) -> tuple[Plugin[Any], Any]:
        plugin = self.plugins[block.kind, block.name]
        return plugin, _settings.decode(plugin.settings, json.loads(block.settings))


class Router(grpc.GenericRpcHandler):
    """Sends each call to the method of its name, on the Plugin service or on the open instance."""

    def __init__(self, plugins: Sequence[Plugin[Any]]) -> None:
        self.plugin = PluginService(plugins)

    def service(self, handler_call_details: grpc.HandlerCallDetails) -> "grpc.RpcMethodHandler[Any, Any] | None":
        service, _, name = handler_call_details.method.rpartition(".")[2].partition("/")
        if (service, name) == ("Health", "Check"):
            return grpc.unary_unary_rpc_method_handler(lambda *_: SERVING)
        described = wire.DESCRIPTOR.services_by_name.get(service)
        method = described and described.methods_by_name.get(name)
        behavior = getattr(self.plugin if service == "Plugin" else self.plugin.instance, name.lower(), None)
        if not method or behavior is None:
            return None
        request, response = getattr(wire, method.input_type.name), getattr(wire, method.output_type.name)
        if method.client_streaming:
            return grpc.stream_stream_rpc_method_handler(behavior, request.FromString, response.SerializeToString)
        return grpc.unary_unary_rpc_method_handler(behavior, request.FromString, response.SerializeToString)
