"""Loads classes from an HTTP server that it starts on loopback. Run it with no arguments; it needs javac."""

import threading
from contextlib import closing
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import quote, unquote

import classloader as cl

SOURCE = """
package demo;
public class Greeter { public String greet(String name) { return Words.hello() + ", " + name; } }
class Words { static String hello() { return "Hello over HTTP"; } }
"""


class HTTPClassLoader(cl.ClassLoader):
    def __init__(self, host, port, parent):
        super().__init__(parent, name="http")
        self.host, self.port = host, port

    def findClass(self, name):
        path = quote(f"/{name.replace('.', '/')}.class")
        with closing(HTTPConnection(self.host, self.port, timeout=10)) as connection:
            connection.request("GET", path)
            response = connection.getresponse()
            data = response.read()
        if response.status == 404:
            raise cl.ClassNotFoundException(name)
        if response.status != 200:
            raise OSError(f"GET {path}: {response.status} {response.reason}")
        return self.defineClass(name, data, source=f"http://{self.host}:{self.port}/")


def serve(classes):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            data = classes.get(unquote(self.path)[1:].removesuffix(".class").replace("/", "."))
            self.send_response(404 if data is None else 200)
            self.end_headers()
            self.wfile.write(data or b"")

        def log_request(self, code="-", size="-"):
            print("GET", self.path, code)

    server = HTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server


def main():
    with serve(cl.compile(SOURCE)) as server, cl.VM() as vm:
        loader = HTTPClassLoader(*server.server_address, vm.app)
        print(loader.loadClass("demo.Greeter").new().greet("Ada"))
        try:
            loader.loadClass("demo.Absent")
        except cl.ClassNotFoundException as error:
            print("not found:", error)
        server.shutdown()


if __name__ == "__main__":
    main()
