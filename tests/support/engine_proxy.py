"""A socket in front of the real Docker engine that a test can cut, as a restart of the engine would."""

import asyncio
import contextlib
import os
import threading


class EngineProxy:
    """`refuse(request)` may return an HTTP response to give in the engine's place, or b"" to cut every connection."""

    def __init__(self, path, refuse):
        self.path, self.refuse = path, refuse
        self.engine = os.environ.get("DOCKER_HOST", "unix:///var/run/docker.sock").removeprefix("unix://")
        self.writers = set()
        self.loop = asyncio.new_event_loop()

    def __enter__(self):
        self.server = self.loop.run_until_complete(asyncio.start_unix_server(self._serve, self.path))
        self.thread = threading.Thread(target=self.loop.run_forever, daemon=True)
        self.thread.start()
        return {"DOCKER_HOST": f"unix://{self.path}"}

    def __exit__(self, *error):
        self.loop.call_soon_threadsafe(self.server.close)
        self.loop.call_soon_threadsafe(self._cut)
        self.loop.call_soon_threadsafe(self.loop.call_later, 0.1, self.loop.stop)
        self.thread.join()

    def _cut(self):
        for writer in self.writers:
            writer.transport.abort()

    async def _serve(self, reader, writer):
        engine_reader, engine_writer = await asyncio.open_unix_connection(self.engine)
        self.writers |= {writer, engine_writer}
        await asyncio.gather(self._pump(reader, engine_writer, writer), self._pump(engine_reader, writer, None))

    async def _pump(self, reader, writer, client):
        with contextlib.suppress(OSError), contextlib.closing(writer):
            while data := await reader.read(2**16):
                answer = self.refuse(data) if client else None
                if answer == b"":
                    return self._cut()
                (client if answer else writer).write(answer or data)
                await writer.drain()
        return None
