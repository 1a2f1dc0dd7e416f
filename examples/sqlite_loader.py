"""Loads classes and resources from a SQLite table. Run it with no arguments; it needs javac."""

import sqlite3
from contextlib import closing

import classloader as cl

SOURCE = """
package demo;
public class Greeter { public String greet(String name) { return Words.hello() + ", " + name; } }
class Words { static String hello() { return "Hello from SQLite"; } }
"""


class SQLiteClassLoader(cl.ClassLoader):
    def __init__(self, database, parent):
        super().__init__(parent, name="sqlite")
        self.database = database

    def findResource(self, name):
        row = self.database.execute("SELECT data FROM files WHERE name = ?", [name]).fetchone()
        return cl.Resource(row[0], "sqlite:files") if row else None

    def findClass(self, name):
        found = self.findResource(name.replace(".", "/") + ".class")
        if found is None:
            raise cl.ClassNotFoundException(name)
        return self.defineClass(name, found.read(), source=found.source)


def main():
    # A Java thread that needs a class calls the loader from a thread of its own.
    with closing(sqlite3.connect(":memory:", check_same_thread=False)) as database, cl.VM() as vm:
        database.execute("CREATE TABLE files (name TEXT PRIMARY KEY, data BLOB)")
        rows = [(name.replace(".", "/") + ".class", data) for name, data in cl.compile(SOURCE).items()]
        database.executemany("INSERT INTO files VALUES (?, ?)", rows)
        loader = SQLiteClassLoader(database, vm.app)
        print(loader.loadClass("demo.Greeter").new().greet("Ada"))
        print("defined:", *sorted(loader.classes))


if __name__ == "__main__":
    main()
